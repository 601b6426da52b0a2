package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
)

// Delegator tells who calls, for an agent that can delegate. Its MCP client's name begins with the provider's.
type Delegator interface {
	// ToolCaller says who is calling one of muster's MCP tools.
	ToolCaller(s store.Store, call ToolCall) (Caller, error)
	// CommandCaller says who ran this process, which descends from agent.
	// With an error, it still returns what it could learn.
	CommandCaller(s store.Store, agent proc.Info) (Caller, error)
}

// ToolCall is what a call of an MCP tool says of its caller.
type ToolCall struct {
	// Meta is the request's _meta.
	Meta json.RawMessage
	// Caller is the argument of that name, which a plugin of muster's may have filled in.
	Caller string
}

// Caller is an agent that delegates.
type Caller struct {
	Thread string
	// Dir and Access are empty if they are not known.
	Dir    string
	Access session.Access
}

// Parents lists the providers that can delegate.
func (s Set) Parents() []session.Provider {
	return s.With(func(p *Spec) bool { return p.Delegator != nil }).Names()
}

// NearestAgent returns the first agent among pid and the processes above it.
// One under a name of the user's own is known by the record that its hooks keep in records.
func (s Set) NearestAgent(pid int, records store.Store) (proc.Info, session.Provider, bool) {
	for process := range proc.Lineage(pid) {
		if p, named := s.Of(process); named {
			return process, p.Name, true
		}
		for _, p := range s {
			id := session.IDOf(p.Name, process.Process)
			if SessionRecord(records, id).ID != "" {
				return process, p.Name, true
			}
			if p.Recognizes != nil && p.Recognizes(process) {
				return process, p.Name, true
			}
		}
	}
	return proc.Info{}, "", false
}

// UnderAgent reports whether a process is, or may be, the doing of an agent or a task. What only a person may do is refused to it.
func (s Set) UnderAgent(pid int, records store.Store) bool {
	_, _, found := s.NearestAgent(pid, records)
	return found || s.TaskOf(pid) != "" || tooDeep(pid)
}

// tooDeep reports whether a process has more above it than a lineage lists, so that an agent could be among them.
func tooDeep(pid int) bool {
	var top proc.Info
	for process := range proc.Lineage(pid) {
		top = process
	}
	_, more := proc.Lookup(top.Parent)
	return top.Parent != 0 && more
}

// SessionRecord returns a session's record, or an empty one.
func SessionRecord(s store.Store, id string) *session.Record {
	record, _ := store.Read[session.Record](s.Path(store.Sessions, id))
	return cmp.Or(record, &session.Record{})
}

// ThreadRecord returns the latest of a provider's records that knows a thread, or an empty one.
// An empty name stands for any provider.
func ThreadRecord(s store.Store, name session.Provider, thread string) *session.Record {
	latest := &session.Record{}
	records, _ := store.Load[session.Record](s.Dir(store.Sessions))
	for _, record := range records {
		if name != "" && record.Provider != name {
			continue
		}
		ofSubagent := slices.ContainsFunc(record.Subagents, func(a session.Subagent) bool { return a.ID == thread })
		knows := ofSubagent || slices.Contains(record.Threads, thread)
		if knows && !record.UpdatedAt.Before(latest.UpdatedAt) {
			latest = record
		}
	}
	return latest
}

// ParentVariables describe the agent or pane that a process was started from, and would mislead a child.
func (s Set) ParentVariables() []string {
	names := []string{"TMUX", "TMUX_PANE"}
	for _, p := range s {
		names = append(names, p.ParentVariables...)
	}
	return names
}

// RecordedCaller returns the session that a provider's process is, if its hooks have named a thread. Its access is left unknown.
func RecordedCaller(s store.Store, name session.Provider, agent proc.Process) (Caller, bool) {
	record := SessionRecord(s, session.IDOf(name, agent))
	return Caller{Thread: record.Thread, Dir: record.Dir}, record.Thread != ""
}

// OnlyAPerson is the one guard on all that only a person may do. It refuses this process if UnderAgent would.
func (s Set) OnlyAPerson(action string, records store.Store) error {
	if s.UnderAgent(os.Getpid(), records) {
		return fmt.Errorf("only a person may %s, and this muster runs under an agent or a task; ask the user to do it", action)
	}
	return nil
}
