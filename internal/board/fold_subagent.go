package board

import (
	"cmp"
	"slices"
	"time"
)

// applySubagent never touches the lead's turn or directory.
func (r *Record) applySubagent(e Event) {
	r.Thread = cmp.Or(r.Thread, e.Thread)
	if slices.ContainsFunc(r.Requests, func(q Request) bool { return q.Agent == e.Agent && Late(e.At, q.At) }) {
		return
	}
	if e.Kind != Noted {
		r.closeRequestsOf(e.Agent, e.Kind == Finished)
	}
	switch e.Kind {
	case Asked:
		r.openRequest(e)
	case Answered:
		r.closeRequest(e.RequestID)
	}
	if e.InRun {
		r.RemoveSubagent(e.Agent)
		return
	}
	if r.Introduces(e) {
		r.AddSubagent(Subagent{ID: e.Agent, Type: e.AgentType}, e.At)
	}
	if s := r.Subagent(e.Agent); s != nil {
		s.apply(e)
	}
}

// Introduces reports whether an event adds a subagent to the record.
func (r *Record) Introduces(e Event) bool {
	telling := e.Kind == Started || e.Kind == Finished && e.AgentType != ""
	return e.Agent != "" && !e.InRun && telling && r.Subagent(e.Agent) == nil
}

func (s *Subagent) apply(e Event) {
	if Late(e.At, s.UpdatedAt) {
		return
	}
	s.Model = cmp.Or(e.Model, s.Model)
	s.Label = cmp.Or(e.Title, s.Label)
	s.Tokens = cmp.Or(e.Tokens, s.Tokens)
	s.Context = e.Context.Or(s.Context)
	s.Usage = cmp.Or(e.Usage, s.Usage)
	s.Transcript = cmp.Or(e.AgentTranscript, s.Transcript)
	// A subagent can be given another turn after its first has ended.
	if e.TurnID != "" && e.TurnID != s.TurnID {
		s.TurnID = e.TurnID
		s.State = Working
	}
	switch {
	case e.Kind == Started:
		s.State = Working
		s.UpdatedAt = e.At
	case !s.State.Live():
	case e.Kind == Progressed, e.Kind == Noted:
		s.Preview = cmp.Or(e.Text, s.Preview)
		s.UpdatedAt = e.At
	case e.Kind == Finished:
		s.Preview = cmp.Or(e.Text, s.Preview)
		s.End(e.State, e.At)
	}
}

// End ends a subagent, unless it has ended already. One that was interrupted is stopped, not idle.
func (s *Subagent) End(state State, at time.Time) {
	if !s.State.Live() {
		return
	}
	if state == Idle {
		state = Stopped
	}
	s.State = state
	s.UpdatedAt = at
}

// Subagent returns one of the record's subagents, or nil.
func (r *Record) Subagent(id string) *Subagent {
	if i := slices.IndexFunc(r.Subagents, func(s Subagent) bool { return s.ID == id }); i >= 0 {
		return &r.Subagents[i]
	}
	return nil
}

// AddSubagent makes room, if it must, at the cost of the oldest finished one.
func (r *Record) AddSubagent(s Subagent, at time.Time) *Subagent {
	if len(r.Subagents) >= MaxSubagents {
		oldest := max(0, slices.IndexFunc(r.Subagents, func(s Subagent) bool { return !s.State.Live() }))
		r.Subagents = slices.Delete(r.Subagents, oldest, oldest+1)
	}
	s.State = cmp.Or(s.State, Working)
	s.StartedAt, s.UpdatedAt = at, at
	r.Subagents = append(r.Subagents, s)
	return &r.Subagents[len(r.Subagents)-1]
}

// RemoveSubagent forgets a subagent.
func (r *Record) RemoveSubagent(id string) {
	r.Subagents = slices.DeleteFunc(r.Subagents, func(s Subagent) bool { return s.ID == id })
}
