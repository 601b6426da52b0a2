package opencode

import (
	"cmp"
	"encoding/json"
	"slices"

	"muster/internal/lenient"
	"muster/internal/proc"
)

// Listening implements provider.Listener. A server's plugin cannot tell whether any terminal is attached.
func (Provider) Listening(payload []byte, agent proc.Info) string {
	type request struct {
		Thread string `json:"thread"`
		// Latest is the thread that --continue opens. 1.x does not tell its plugin which one it began with.
		Latest string `json:"latest"`
	}
	asked, _ := lenient.Decode[request](payload)
	args := commandLine(proc.Args(agent.PID))
	if args.subcommand() != "" || slices.Contains(args, "acp") {
		return ""
	}
	opened := args.option("--session", "-s")
	if slices.Contains(args, "--continue") || slices.Contains(args, "-c") {
		opened = cmp.Or(opened, asked.Latest)
	}
	if slices.Contains(args, "--fork") {
		opened = ""
	}
	return lenient.ID(cmp.Or(asked.Thread, opened))
}

// BellReply implements provider.Listener.
func (Provider) BellReply(_ []byte, thread, bell string) ([]byte, error) {
	return json.Marshal(map[string]string{"thread": thread, "bell": bell})
}
