package opencode

import (
	"errors"
	"os"
	"slices"
	"time"

	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

const (
	// accessWait allows for the plugin's events in 2.x, which race with the call.
	accessWait = 3 * time.Second
	accessPoll = 100 * time.Millisecond
)

// CommandCaller implements provider.Delegator.
func (Provider) CommandCaller(s store.Store, agent proc.Info) (provider.Caller, error) {
	if thread := os.Getenv("OPENCODE_SESSION_ID"); thread != "" {
		return identify(s, thread, accessWait)
	}
	recorded, _ := provider.RecordedCaller(s, Name, agent.Process)
	return identify(s, recorded.Thread, 0)
}

// ToolCaller implements provider.Delegator. 2.x names the thread itself, and in 1.x the plugin does.
func (Provider) ToolCaller(s store.Store, call provider.ToolCall) (provider.Caller, error) {
	type callMeta struct {
		Thread string `json:"ai.opencode/sessionID"`
	}
	meta, _ := lenient.Decode[callMeta](call.Meta)
	if meta.Thread != "" {
		return identify(s, meta.Thread, accessWait)
	}
	return identify(s, call.Caller, 0)
}

// identify learns a thread's access from the plugin's events, for which it waits up to timeout.
func identify(s store.Store, thread string, timeout time.Duration) (provider.Caller, error) {
	if thread == "" {
		return provider.Caller{}, errors.New("opencode 1.x says which session is calling only through muster's plugin; " +
			"ask the user to run `muster install opencode` and restart opencode, and register this server under the name muster")
	}
	record := provider.ThreadRecord(s, Name, thread)
	deadline := time.Now().Add(timeout)
	for record.Thread == thread && record.Access == "" && time.Now().Before(deadline) {
		time.Sleep(accessPoll)
		record = provider.SessionRecord(s, record.ID)
	}
	caller := provider.Caller{Thread: thread, Dir: record.Dir}
	switch {
	case record.Thread == thread:
		caller.Access = record.Access
	case slices.ContainsFunc(record.Subagents, func(a session.Subagent) bool { return a.ID == thread && a.Type == "" }):
		// A subagent's work belongs to its lead. Its own agent's rules are not known.
		caller.Thread = record.Thread
	}
	return caller, nil
}
