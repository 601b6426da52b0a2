package actor

import (
	"path/filepath"
	"strings"
	"time"

	"muster/hookrecv"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
)

// Lead is a session's main agent.
type Lead struct {
	session.Origin
	// Thread and Dir go into each Payload, and may change between them.
	Thread, Dir string
}

// Deliver records a raw payload in s as the lead's hook would at a time.
func (l Lead) Deliver(s store.Store, payload string, at time.Time) error {
	recorder := hookrecv.Recorder{Store: s, Providers: all.Providers()}
	if err := recorder.Transcribe(l.Provider, []byte(payload), at); err != nil {
		return err
	}
	events, err := recorder.Events(l.Origin, []byte(payload), at)
	if err != nil || len(events) == 0 {
		return err
	}
	return recorder.Record(l.Origin, events, time.Minute)
}

// Files is the directory of the current thread. Its transcript lies beside it.
func (l Lead) Files() string { return filepath.Join(l.Home, "projects", "shop", l.Thread) }

// Payload returns a hook's input in the form of Claude Code and Codex. fields are JSON members.
func (l Lead) Payload(event string, fields ...string) string {
	common := JSON(`"hook_event_name":%s,"session_id":%s,"cwd":%s,"transcript_path":%s`, event, l.Thread, l.Dir, l.Files()+".jsonl")
	return "{" + strings.Join(append([]string{common}, fields...), ",") + "}"
}
