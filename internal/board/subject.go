package board

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"muster/internal/session"
)

// Subject is a row with those above it. Card and Session are always set. Group is set for a group
// and its agents, and Agent for an agent or a task.
type Subject struct {
	Card    *Card
	Session *Session
	Group   *Group
	Agent   *Agent
}

// Subjects yields every session, group and agent, each before those below it.
func (s Snapshot) Subjects() iter.Seq[Subject] {
	return func(yield func(Subject) bool) {
		for card, session := range s.Sessions() {
			family := func(group *Group, agents []*Agent) bool {
				more := yield(Subject{card, session, group, nil})
				for i := 0; more && i < len(agents); i++ {
					more = yield(Subject{card, session, group, agents[i]})
				}
				return more
			}
			if !family(nil, session.Subagents) {
				return
			}
			for _, group := range session.Groups {
				if !family(group, group.Agents) {
					return
				}
			}
		}
	}
}

// ID returns the row's own id. An agent's is unique only within its parent.
func (s Subject) ID() string {
	switch {
	case s.Agent != nil:
		return s.Agent.ID
	case s.Group != nil:
		return s.Group.ID
	}
	return s.Session.ID
}

// FullID is ID, with an agent's parent before it: "PARENT/AGENT".
func (s Subject) FullID() string {
	if s.Agent == nil {
		return s.ID()
	}
	return Subject{Session: s.Session, Group: s.Group}.ID() + "/" + s.Agent.ID
}

// State returns the row's own state.
func (s Subject) State() session.State {
	switch {
	case s.Agent != nil:
		return s.Agent.State
	case s.Group != nil:
		return s.Group.State
	}
	return s.Session.State
}

// Covers reports whether the subagent with a thread is this row or below it. An empty thread stands for the lead.
func (s Subject) Covers(thread string) bool {
	is := func(a *Agent) bool { return thread != "" && a.Thread == thread }
	switch {
	case s.Agent != nil:
		return is(s.Agent)
	case s.Group != nil:
		return slices.ContainsFunc(s.Group.Agents, is)
	}
	return true
}

// Summary returns as much of the row's detail as the board itself knows. It reads no file.
func (s Subject) Summary() Detail {
	var d Detail
	switch {
	case s.Agent != nil:
		d = s.Agent.summary()
	case s.Group != nil:
		d = s.Group.summary()
	default:
		d = s.Session.summary()
	}
	d.Version = Version
	d.ID = s.ID()
	d.Host = s.Card.Host
	d.Subject = s
	return d
}

func (s *Session) summary() Detail {
	d := Detail{
		Kind: SessionDetail, Thread: s.Thread, Title: s.Title, State: s.State, Preview: s.Preview, Provider: s.Provider, Model: s.Model,
		Timeline: timeline(s.Subagents), Context: s.Context, Usage: s.Usage, RateLimits: s.RateLimits,
	}
	if s.Note != "" {
		d.Notes = []string{s.Note}
	}
	return d
}

func (g *Group) summary() Detail {
	d := Detail{
		Kind: GroupDetail, Title: g.Name, State: g.State, Preview: cmp.Or(g.WholeProgress, g.Progress), StartedAt: g.StartedAt,
		EndedAt: endOf(g.State, g.UpdatedAt), Usage: g.Usage, Timeline: timeline(g.Agents),
	}
	if g.Note != "" {
		d.Notes = []string{g.Note}
	}
	for _, phase := range g.Phases {
		d.Phases = append(d.Phases, PhaseCount{Phase: phase})
	}
	for _, a := range g.Agents {
		d.Tokens += a.Tokens
		if i := g.PhaseOf(a); i >= 0 {
			d.Phases[i].Add(a.State)
		}
		if a.State == session.Failed {
			d.Failures = append(d.Failures, Failure{Agent: a.ID, Label: a.Label, Phase: a.Phase, Error: a.Preview})
		}
	}
	return d
}

func (a *Agent) summary() Detail {
	d := Detail{
		Kind: AgentDetail, Title: a.Label, State: a.State, Preview: a.Preview, Provider: a.Provider, Model: a.Model, Phase: a.Phase,
		StartedAt: a.StartedAt, EndedAt: endOf(a.State, a.UpdatedAt), Tokens: a.Tokens, Task: a.Task, Branch: a.Branch,
		Context: a.Context, Usage: a.Usage, Thread: a.Thread,
	}
	if a.Task != "" {
		d.Kind = TaskDetail
	}
	return d
}

func timeline(agents []*Agent) []Bar {
	var bars []Bar
	for _, a := range agents {
		bar := Bar{Agent: a.ID, Label: a.Label, Phase: a.Phase, State: a.State, StartedAt: a.StartedAt}
		if !a.StartedAt.IsZero() {
			bar.EndedAt = endOf(a.State, session.Latest(a.StartedAt, a.UpdatedAt))
		}
		bars = append(bars, bar)
	}
	return bars
}

func endOf(state session.State, updatedAt time.Time) time.Time {
	if state.Live() {
		return time.Time{}
	}
	return updatedAt
}
