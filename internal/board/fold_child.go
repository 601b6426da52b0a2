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
		r.answer(e.Agent)
	}
	if e.Kind == Asked {
		r.ask(e)
	}
	r.Failures = slices.DeleteFunc(r.Failures, func(id string) bool { return id == e.Agent && e.Kind == Started })
	c := r.child(e.Agent)
	if e.Kind == Finished && e.State == Failed && (c == nil || c.Label == "") {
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
	c.Model = cmp.Or(e.Model, c.Model)
	switch {
	case e.Kind == Started:
		c.State, c.UpdatedAt = Working, e.At
	case !c.State.Live():
	case e.Kind == Progressed:
		c.Preview, c.UpdatedAt = cmp.Or(e.Text, c.Preview), e.At
	case e.Kind == Finished:
		c.State, c.Preview, c.UpdatedAt = e.State, cmp.Or(e.Text, c.Preview), e.At
	}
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
