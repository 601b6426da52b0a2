package claude

import (
	"encoding/json"
	"os"

	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider/commandhook"
	"muster/internal/session"
)

// Listening implements provider.Listener. Under -p the hooks run too, but the model never sees what they say.
func (Provider) Listening(payload []byte, _ proc.Info) string {
	if os.Getenv("CLAUDE_CODE_ENTRYPOINT") != "cli" {
		return ""
	}
	hook, _ := lenient.Decode[commandhook.Payload](payload)
	return lenient.ID(hook.Session)
}

// BellReply implements provider.Listener.
func (Provider) BellReply(payload []byte, _, bell string) ([]byte, error) {
	type output struct {
		Event string   `json:"hookEventName"`
		Paths []string `json:"watchPaths"`
	}
	hook, _ := lenient.Decode[commandhook.Payload](payload)
	return json.Marshal(map[string]output{"hookSpecificOutput": {Event: hook.Name, Paths: []string{bell}}})
}

// Interrupted implements Spec.Interrupted. Esc fires no hook, so it leaves a turn open in the
// record of a session that calls itself idle. Any other end of a turn is recorded before that.
func (Provider) Interrupted(r *session.Record) bool {
	file, err := readSessionFile(r.Home, r.Process)
	return err == nil && r.Turn == session.Working && file.state() == session.Idle
}
