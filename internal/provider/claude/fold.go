package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"muster/internal/session"
)

// These keep a record small, since every hook reads and rewrites it.
const (
	maxCalls         = 16
	maxEarlyRequests = 16
	maxFailures      = 256
)

// memory is what a record keeps for Claude alone.
type memory struct {
	// SawStart means that the record has seen every event since the process began.
	SawStart bool `json:"whole,omitempty"`
	// TurnBeforePrompt is what a manual compaction goes back to.
	TurnBeforePrompt session.State `json:"before,omitempty"`
	// Calls are the latest calls of delegate_task, which a subagent may make with other access than the lead's.
	Calls []toolCall `json:"calls,omitempty"`
	// EarlyRequests are the times of the requests whose hook ran before the session file said "waiting".
	EarlyRequests []time.Time `json:"early,omitempty"`
	// Spawns are subagents that were asked for and have no id yet.
	Spawns []session.Subagent `json:"spawns,omitempty"`
	// Failures are the runs' agents that an API error ended.
	Failures []string `json:"failures,omitempty"`
	// TaskList is as in news.
	TaskList string `json:"task_list,omitempty"`
	waits
}

type toolCall struct {
	ID     string         `json:"id"`
	Access session.Access `json:"access"`
}

// Fold implements Spec.Fold.
func (Provider) Fold(r *session.Record, e session.Event) {
	m := session.Unpack[memory](r.Private)
	m.fold(r, e, session.Unpack[news](e.Private))
	r.Private = session.Pack(m)
}

func (m *memory) fold(r *session.Record, e session.Event, n news) {
	if r.Turn == "" {
		m.SawStart = e.Kind == session.Opened
	}
	m.TaskList = cmp.Or(n.TaskList, m.TaskList)
	if n.Call != "" {
		m.Calls = session.Newest(append(m.Calls, toolCall{n.Call, e.Access}), maxCalls)
	}
	if len(r.Requests) == 0 {
		m.EarlyRequests = nil
	}
	if n.Early {
		m.EarlyRequests = session.Newest(append(m.EarlyRequests, e.At), maxEarlyRequests)
	}
	if e.Agent != "" {
		m.foldSubagent(r, m.foldOwnWork(r, e, n))
	} else {
		m.foldLead(r, e, n)
	}
}

func (m *memory) foldSubagent(r *session.Record, e session.Event) {
	known := r.Subagent(e.Agent)
	mayBeInRun := known == nil || known.Label == ""
	switch {
	case e.Kind == session.Started, e.Kind == session.Progressed:
		m.Failures = slices.DeleteFunc(m.Failures, func(id string) bool { return id == e.Agent })
	case e.Kind == session.Finished && e.State == session.Failed && mayBeInRun:
		m.Failures = session.Newest(append(m.Failures, e.Agent), maxFailures)
	}
	if r.Introduces(e) {
		e.Title = m.takeSpawn(func(s session.Subagent) bool { return s.Type == e.AgentType }).Label
	}
	r.Apply(e)
}

func (m *memory) foldLead(r *session.Record, e session.Event, n news) {
	if n.Spawn != nil {
		m.spawn(r, *n.Spawn, e.At)
	}
	if session.Late(e.At, r.UpdatedAt) {
		// Its launch, if any, still counts.
		r.Apply(e)
		return
	}
	compacts := e.Kind == compacted
	switch e.Kind {
	case session.Prompted:
		// Not every version submits /compact as a prompt. Any other turn that a compaction finds open was interrupted.
		m.TurnBeforePrompt = ""
		if strings.HasPrefix(e.Text, "/compact") {
			m.TurnBeforePrompt = r.Turn
		}
	case session.Finished:
		m.Spawns = nil
	case notified:
		e.Kind = session.Started
	case compacted:
		e = endTurnSilently(r, e, cmp.Or(m.TurnBeforePrompt, session.Idle))
	case turnTimed:
		e = endTurnSilently(r, e, session.Done)
	}
	r.Apply(e)
	// A compaction may go back to idle, but nobody stopped it.
	r.Interrupted = r.Interrupted && !compacts
	if n.Waiting != "" {
		m.wait(r, n.Waiting)
	}
	if n.Ended != nil {
		m.stopWaiting(n.Ended.ID)
		endBackgroundWork(r, *n.Ended, e.At)
	}
	if n.Running != nil {
		m.reconcile(r, n.Running, e.At)
	}
}

// endTurnSilently returns an event that ends the turn, if one is under way, and keeps its preview.
func endTurnSilently(r *session.Record, e session.Event, state session.State) session.Event {
	e.Kind = session.Noted
	if r.Turn == session.Working {
		e.Kind = session.Finished
		e.State = state
		e.Text = r.Preview
	}
	return e
}

func endBackgroundWork(r *session.Record, work background, at time.Time) {
	if i := slices.IndexFunc(r.Launches, func(l session.Launch) bool { return l.TaskID == work.ID }); i >= 0 {
		r.Launches[i].Over = true
	}
	if s := r.Subagent(work.ID); s != nil {
		s.End(work.State, at)
	}
}

// reconcile corrects the record from the lead's own list of what still runs.
func (m *memory) reconcile(r *session.Record, running []background, at time.Time) {
	listed := func(id string) bool {
		return slices.ContainsFunc(running, func(work background) bool { return work.ID == id })
	}
	hasTeam := slices.ContainsFunc(running, func(work background) bool { return work.Teammate })
	m.keepRunning(running)
	runGoesOn := false
	for i := range r.Launches {
		l := &r.Launches[i]
		l.Over = !listed(l.TaskID) && !session.Late(at, l.At)
		runGoesOn = runGoesOn || !l.Over
	}
	for _, work := range running {
		if work.State == session.Working {
			m.spawn(r, session.Subagent{ID: work.ID, Label: work.Label}, at)
			r.Subagent(work.ID).State = session.Working
		}
	}
	for i := range r.Subagents {
		s := &r.Subagents[i]
		mayBeInRun := s.Label == "" && runGoesOn
		goesUnlisted := hasTeam && isTeammateID(s.ID) || slices.Contains(m.Waiting, s.ID)
		if !listed(s.ID) && !mayBeInRun && !goesUnlisted {
			s.End(session.Done, at)
		}
	}
	if !runGoesOn && !hasTeam {
		r.Requests = slices.DeleteFunc(r.Requests, func(q session.Request) bool { return !listed(q.Agent) })
	}
}

// spawn notes a subagent that the lead asked for, or that its call has now named.
func (m *memory) spawn(r *session.Record, spawned session.Subagent, at time.Time) {
	if spawned.ID == "" {
		m.Spawns = session.Newest(append(m.Spawns, spawned), session.MaxSubagents)
		return
	}
	s := r.Subagent(spawned.ID)
	if s == nil {
		m.takeSpawn(func(asked session.Subagent) bool { return asked.Label == spawned.Label })
		s = r.AddSubagent(spawned, at)
	}
	s.Label = cmp.Or(spawned.Label, s.Label)
	if spawned.State == session.Done {
		s.End(session.Done, at)
	}
}

// takeSpawn removes and returns the oldest spawn that fits, if any. A subagent's start
// names no call, and a foreground call names its subagent only at the end.
func (m *memory) takeSpawn(fits func(session.Subagent) bool) session.Subagent {
	i := slices.IndexFunc(m.Spawns, fits)
	if i < 0 {
		return session.Subagent{}
	}
	taken := m.Spawns[i]
	m.Spawns = slices.Delete(m.Spawns, i, i+1)
	return taken
}

// accessOfCall returns the access of whoever made a call of delegate_task, if its hook has told.
func accessOfCall(r *session.Record, id string) (session.Access, bool) {
	for _, call := range session.Unpack[memory](r.Private).Calls {
		if call.ID == id {
			return call.Access, true
		}
	}
	return "", false
}
