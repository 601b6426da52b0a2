package board

import (
	"cmp"
	"slices"
	"time"
)

// askLead is how far a permission hook can run ahead of the session file.
const askLead = time.Second

// session rolls one session up, dismissed groups included: they still work.
func (o Observed) session(now time.Time) *Session {
	s := &Session{
		ID: o.ID, Provider: o.Provider, Thread: o.Thread, PID: o.Process.PID,
		Title: o.Title, Preview: o.Preview, Model: o.Model, UpdatedAt: o.UpdatedAt,
	}
	if s.Title = cmp.Or(o.Name, s.Title); o.Shared {
		s.PID = o.Client.PID
	}
	if o.Elsewhere != "" {
		s.Machine = o.Elsewhere
		s.PID = 0
	}
	if o.Status != nil {
		s.Title = cmp.Or(o.Status.Title, s.Title)
		s.UpdatedAt = Latest(s.UpdatedAt, o.Status.At)
	}
	asks := o.openAsks()
	running := false
	for _, run := range o.Runs {
		s.Workflows = append(s.Workflows, withHooks(run.Workflow, asks, o.Failures))
		running = running || !run.Ended
	}
	s.Workflows, s.Subagents = append(s.Workflows, o.Groups...), slices.Clone(o.Tasks)
	if !o.Alive {
		s.UpdatedAt = cmp.Or(s.UpdatedAt, lastSign(s))
		s.State, s.Since, s.Preview = Exited, s.UpdatedAt, ""
		return s
	}
	s.Pane, s.Server = o.Pane.ID, o.Pane.Server
	s.Subagents = append(o.subagents(asks, running), s.Subagents...)
	running = running || slices.ContainsFunc(o.Groups, func(w *Workflow) bool { return w.State == Working })
	s.State, s.Since = o.state(asks, running || Count(s.Subagents).Live() > 0 || o.aboutToHear(now))
	switch {
	case s.State.NeedsUser() && len(asks) > 0:
		s.Preview = asks[0].Text
	case s.State == Idle:
		s.Preview = ""
	}
	return s
}

// aboutToHear covers the few milliseconds for which Claude calls itself idle
// between the end of a run and the turn in which it hears of it.
func (o Observed) aboutToHear(now time.Time) bool {
	const gap = 250 * time.Millisecond
	return o.status() == Idle && now.Sub(o.Status.At).Abs() < gap && slices.ContainsFunc(o.Runs, func(run Run) bool {
		return (run.State == Done || run.State == Failed) &&
			slices.ContainsFunc(o.Launches, func(l Launch) bool { return l.RunID == run.RunID && !l.Over })
	})
}

func (o Observed) status() State {
	if o.Status == nil {
		return ""
	}
	return o.Status.State
}

// state ranks a wait above work, and work above however the last turn ended.
func (o Observed) state(asks []Ask, childrenWork bool) (State, time.Time) {
	status := o.status()
	switch {
	case status == Blocked && len(asks) > 0:
		// Older versions call a question a permission prompt.
		return asks[0].State, o.Status.At
	case status.NeedsUser():
		return status, o.Status.At
	case len(asks) > 0:
		return asks[0].State, asks[0].At
	case status == Working && o.PromptAt.IsZero():
		return Working, o.Status.At
	case status == Working || childrenWork || status == "" && o.Turn == Working:
		return Working, cmp.Or(o.PromptAt, o.TurnAt, o.StartedAt)
	case o.Turn == Working:
		// The turn ended and no hook said how: an interrupt.
		return Idle, o.Status.At
	case status == Idle:
		return o.Turn, Latest(o.TurnAt, o.StartedAt)
	}
	return o.Turn, cmp.Or(o.TurnAt, o.StartedAt)
}

// openAsks drops what has been answered. No hook marks an approval, so where
// there is a session file only the asks of its present wait count.
func (o Observed) openAsks() []Ask {
	status := o.status()
	switch {
	case !o.Alive || len(o.Asks) == 0:
		return nil
	case status == "":
		return slices.DeleteFunc(slices.Clone(o.Asks), func(a Ask) bool { return a.At.Before(o.AnsweredBy) || o.orphaned(a) })
	case !status.NeedsUser():
		return nil
	}
	open := slices.DeleteFunc(slices.Clone(o.Asks), func(a Ask) bool {
		if a.Early {
			return a.At.Add(askLead).Before(o.Status.At)
		}
		return a.At.Before(o.Status.At)
	})
	if len(open) == 0 {
		return newest(o.Asks, 1)
	}
	return open
}

// orphaned reports whether the child that asked has ended. An abort fires no hook.
func (o Observed) orphaned(ask Ask) bool {
	if ask.Agent == "" {
		return false
	}
	if a := o.runAgent(ask.Agent); a != nil {
		return !a.State.Live()
	}
	end := o.Activity[ask.Agent].End
	return end == Stopped || end == Failed
}

func (o Observed) runAgent(thread string) *Agent {
	for _, run := range o.Runs {
		if i := slices.IndexFunc(run.Agents, func(a *Agent) bool { return a.Thread == thread }); i >= 0 {
			return run.Agents[i]
		}
	}
	return nil
}

func (o Observed) subagents(asks []Ask, runsLive bool) []*Agent {
	var agents []*Agent
	for _, c := range o.Children {
		seen := o.Activity[c.ID]
		label := cmp.Or(seen.Label, c.Label)
		// A workflow's agent can have any type, and its hook can precede its journal line.
		if label == "" && runsLive || len(o.Runs) > 0 && seen.Label == "" && o.runAgent(c.ID) != nil {
			continue
		}
		a := &Agent{
			ID: c.ID, Thread: c.ID, Label: cmp.Or(label, c.Type, "subagent"), State: c.State, Provider: o.Provider,
			Model: cmp.Or(seen.Model, c.Model), Tokens: cmp.Or(seen.Tokens, c.Tokens), Preview: cmp.Or(c.Preview, seen.Preview),
			StartedAt: c.StartedAt, UpdatedAt: c.UpdatedAt,
		}
		switch {
		case seen.End == Failed || seen.End == Stopped:
			a.State, a.Preview = seen.End, cmp.Or(seen.Preview, a.Preview)
		case seen.Final:
			a.State = seen.End
		case a.State == Working && o.status() == Idle && o.Status.At.After(c.UpdatedAt):
			// Claude rests, so this child's stop went missing.
			a.State = cmp.Or(seen.End, Stopped)
		}
		if c.State.Live() {
			a.UpdatedAt = Latest(a.UpdatedAt, seen.UpdatedAt)
		}
		if ask, ok := askOf(asks, c.ID); ok && a.State.Live() {
			a.Preview = ask.Text
		}
		agents = append(agents, a)
	}
	return agents
}

// withHooks adds what only hooks know of a run's agents. It returns the same
// pointer when they add nothing.
func withHooks(w *Workflow, asks []Ask, failures []string) *Workflow {
	if len(asks) == 0 && len(failures) == 0 {
		return w
	}
	failed := make(map[string]bool, len(failures))
	for _, id := range failures {
		failed[id] = true
	}
	out := w
	for i, a := range w.Agents {
		ask, asking := askOf(asks, a.Thread)
		asking = asking && a.State == Working
		if !asking && (!failed[a.Thread] || a.State == Failed) {
			continue
		}
		if out == w {
			c := *w
			out, c.Agents = &c, slices.Clone(w.Agents)
		}
		changed := *a
		changed.State = Failed
		if asking {
			changed.State, changed.Preview, out.State = ask.State, ask.Text, ask.State
		}
		out.Agents[i] = &changed
	}
	return out
}

func askOf(asks []Ask, agent string) (Ask, bool) {
	if i := slices.IndexFunc(asks, func(a Ask) bool { return a.Agent == agent }); i >= 0 && agent != "" {
		return asks[i], true
	}
	return Ask{}, false
}

// Latest returns the later of two times.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
