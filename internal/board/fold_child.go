package board

import (
	"cmp"
	"slices"
	"time"
)

// applyChild never touches the lead's turn or directory.
func (r *Record) applyChild(e Event) {
	r.Thread = cmp.Or(r.Thread, e.Thread)
	if slices.ContainsFunc(r.Asks, func(a Ask) bool { return a.Agent == e.Agent && late(e.At, a.At) }) {
		return
	}
	if e.Kind != Noted {
		r.answer(e.Agent, e.Kind == Finished || e.Kind == Rested)
	}
	switch e.Kind {
	case Asked:
		r.ask(e)
	case Answered:
		r.answered(e.AskID)
	}
	r.Failures = slices.DeleteFunc(r.Failures, func(id string) bool { return id == e.Agent && e.Kind == Started })
	c := r.child(e.Agent)
	if e.Kind == Finished && e.State == Failed && (c == nil || c.Label == "") && !e.Peer {
		r.Failures = newest(append(r.Failures, e.Agent), maxFailures)
	}
	if e.InWorkflow {
		// Its run's journal says the rest.
		r.Children = slices.DeleteFunc(r.Children, func(c Child) bool { return c.ID == e.Agent })
		return
	}
	if c == nil {
		if e.Kind != Started && (e.Kind != Finished || e.AgentType == "") {
			return
		}
		c = r.adopt(Child{ID: e.Agent, Type: e.AgentType, Label: r.claim(e.AgentType)}, e.At)
	}
	c.apply(e)
}

func (c *Child) apply(e Event) {
	if late(e.At, c.UpdatedAt) {
		return
	}
	c.Model, c.Label, c.Tokens = cmp.Or(e.Model, c.Model), cmp.Or(e.Title, c.Label), cmp.Or(e.Tokens, c.Tokens)
	c.Transcript, c.Rest = cmp.Or(e.AgentTranscript, c.Transcript), cmp.Or(e.Rest, c.Rest)
	// A child can be given another turn after its first has ended.
	again := e.TurnID != "" && e.TurnID != c.TurnID
	if c.TurnID = cmp.Or(e.TurnID, c.TurnID); again {
		c.State = Working
	}
	switch {
	case e.Kind == Started:
		c.State, c.UpdatedAt = Working, e.At
	case !c.State.Live():
	case e.Kind == Rested:
		c.end(cmp.Or(c.Rest, Done), e)
	case e.Kind == Progressed, e.Kind == Noted:
		c.Preview, c.UpdatedAt = cmp.Or(e.Text, c.Preview), e.At
	case e.Kind == Finished:
		c.end(e.State, e)
	}
}

func (c *Child) end(state State, e Event) {
	if state == Idle {
		state = Stopped
	}
	c.State, c.Preview, c.UpdatedAt = state, cmp.Or(e.Text, c.Preview), e.At
}

func (r *Record) child(id string) *Child {
	if i := slices.IndexFunc(r.Children, func(c Child) bool { return c.ID == id }); i >= 0 {
		return &r.Children[i]
	}
	return nil
}

// adopt adds a child, making room at the cost of the oldest finished one.
func (r *Record) adopt(c Child, at time.Time) *Child {
	if len(r.Children) >= maxChildren {
		i := max(0, slices.IndexFunc(r.Children, func(c Child) bool { return !c.State.Live() }))
		r.Children = slices.Delete(r.Children, i, i+1)
	}
	c.State, c.StartedAt, c.UpdatedAt = cmp.Or(c.State, Working), at, at
	r.Children = append(r.Children, c)
	return &r.Children[len(r.Children)-1]
}

// claim returns the label of the oldest request for a subagent of this type.
// A start names no request, and a foreground call names its agent only at the end.
func (r *Record) claim(agentType string) string {
	i := slices.IndexFunc(r.Spawns, func(s Child) bool { return s.Type == agentType })
	if i < 0 {
		return ""
	}
	label := r.Spawns[i].Label
	r.Spawns = slices.Delete(r.Spawns, i, i+1)
	return label
}

func (r *Record) spawn(s Child, at time.Time) {
	if s.ID == "" {
		r.Spawns = newest(append(r.Spawns, s), maxChildren)
		return
	}
	c := r.child(s.ID)
	if c == nil {
		if i := slices.IndexFunc(r.Spawns, func(p Child) bool { return p.Label == s.Label }); i >= 0 {
			r.Spawns = slices.Delete(r.Spawns, i, i+1)
		}
		c = r.adopt(s, at)
	}
	c.Label = cmp.Or(s.Label, c.Label)
	if c.State.Live() && s.State != "" && !s.State.Live() {
		c.State, c.UpdatedAt = s.State, at
	}
}
