package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// CommandCaller implements provider.Delegator. A command is not told its turn, so the latest counts.
func (Provider) CommandCaller(s store.Store, _ proc.Info) (provider.Caller, error) {
	caller, latest, err := identify(s, cmp.Or(os.Getenv("CODEX_SESSION_ID"), os.Getenv("CODEX_THREAD_ID")))
	caller.Access = latest.Access()
	return caller, err
}

// ToolCaller implements provider.Delegator. It believes the lower of the sandbox that the call
// names and the one in the turn's own context: the name overstates plan mode and narrow profiles.
func (Provider) ToolCaller(s store.Store, call provider.ToolCall) (provider.Caller, error) {
	type callMeta struct {
		Lead   string          `json:"sessionId"`
		Thread string          `json:"threadId"`
		Turn   json.RawMessage `json:"x-codex-turn-metadata"`
	}
	type turnMeta struct {
		ID      string `json:"turn_id"`
		Sandbox string `json:"sandbox_mode"`
	}
	meta, _ := lenient.Decode[callMeta](call.Meta)
	turn, _ := lenient.Decode[turnMeta](meta.Turn)
	caller, latest, err := identify(s, cmp.Or(meta.Lead, meta.Thread))
	if err != nil {
		return caller, err
	}
	caller.Access = accessOfSandbox(turn.Sandbox)
	sameTurn := turn.ID == "" || turn.ID == latest.Payload.Turn
	if own := latest.Access(); sameTurn && own != "" && caller.Access.Exceeds(own) {
		caller.Access = own
	}
	return caller, nil
}

// identify returns a thread as a caller of unknown access, and the context of its latest turn.
func identify(s store.Store, thread string) (provider.Caller, transcriptRow, error) {
	if thread == "" {
		return provider.Caller{}, transcriptRow{}, errors.New("this Codex did not say which thread is calling; a newer version does")
	}
	record := provider.ThreadRecord(s, Name, thread)
	if isSideChat(record, thread) {
		// Its work shows on the main thread's row, but its access is its own.
		return provider.Caller{Thread: record.Thread, Dir: record.Dir}, latestTurnContext(record.Subagent(thread).Transcript), nil
	}
	transcript := cmp.Or(record.Transcript(), findTranscript(thread, recentDays))
	return provider.Caller{Thread: thread, Dir: record.Dir}, latestTurnContext(transcript), nil
}

// latestTurnContext returns an empty row if the transcript has none, or cannot be read.
func latestTurnContext(transcript string) transcriptRow {
	var latest transcriptRow
	var tail disk.Tail
	_ = tail.Backward(transcript, disk.Reader{Line: func(line []byte) bool {
		if !bytes.Contains(line, []byte(`"turn_context"`)) {
			return true
		}
		row, _ := lenient.Decode[transcriptRow](line)
		if row.Type != "turn_context" {
			return true
		}
		latest = row
		return false
	}})
	return latest
}

func accessOfSandbox(sandbox string) session.Access {
	for access, name := range sandboxes() {
		if name == sandbox {
			return access
		}
	}
	return ""
}
