package join

import (
	"cmp"
	"slices"

	"muster/internal/board"
	"muster/internal/session"
)

func (o *Observed) subagents(requests []session.Request) []*board.Agent {
	var agents []*board.Agent
	for _, s := range o.Subagents {
		if o.mayBelongToRun(s) || o.endedBeforePrompt(s) {
			continue
		}
		a := o.subagent(s)
		if request, asking := requestOf(requests, s.ID); asking && a.State.Live() {
			a.Preview = request.Text
			if o.status().NeedsUser() {
				a.State = request.State
			}
		}
		agents = append(agents, a)
	}
	return asFamilies(agents)
}

// mayBelongToRun is needed because a run's agent can have any type, and its hook can precede the run's own word of it.
func (o *Observed) mayBelongToRun(s session.Subagent) bool {
	if o.Activity[s.ID].Label != "" {
		return false
	}
	return s.Label == "" && o.hasLiveRun() || o.agentOfRun(s.ID) != nil
}

// endedBeforePrompt is for an ending that no hook told of. A prompt takes the others off the record itself.
func (o *Observed) endedBeforePrompt(s session.Subagent) bool {
	seen := o.Activity[s.ID]
	return seen.Final && session.Latest(s.UpdatedAt, seen.UpdatedAt).Before(o.PromptAt)
}

// subagent joins what the hooks and the subagent's own files say.
func (o *Observed) subagent(s session.Subagent) *board.Agent {
	seen := o.Activity[s.ID]
	a := &board.Agent{
		ID: s.ID, Thread: s.ID, Label: cmp.Or(seen.Label, s.Label, s.Type, "subagent"), State: s.State, Provider: o.Provider,
		Model: cmp.Or(seen.Model, s.Model), Tokens: cmp.Or(seen.Tokens, s.Tokens), Preview: cmp.Or(s.Preview, seen.Preview),
		StartedAt: s.StartedAt, UpdatedAt: s.UpdatedAt, Parent: seen.Parent,
		Context: seen.Context.Or(s.Context), Usage: cmp.Or(seen.Usage, s.Usage),
	}
	if o.Pane.ID != "" {
		// Outside tmux, a lead puts its teammates on a server of their own.
		a.Pane = seen.Pane
	}
	switch {
	case seen.End == session.Failed || seen.End == session.Stopped:
		a.State = seen.End
		a.Preview = cmp.Or(seen.Preview, a.Preview)
	case !seen.Pause.IsZero():
		a.Pause = seen.Pause
		a.Preview = seen.Pause.Preview()
	case seen.Final:
		a.State = seen.End
	case seen.Waits:
		a.State = session.Working
	case a.State == session.Working && o.status() == session.Idle && o.Status.At.After(s.UpdatedAt):
		// The whole session is idle, so the hook of this subagent's end went missing.
		a.State = cmp.Or(seen.End, session.Stopped)
	}
	if s.State.Live() {
		a.UpdatedAt = session.Latest(a.UpdatedAt, seen.UpdatedAt)
	}
	return a
}

func (o *Observed) agentOfRun(thread string) *board.Agent {
	for _, run := range o.Runs {
		if i := slices.IndexFunc(run.Agents, func(a *board.Agent) bool { return a.Thread == thread }); i >= 0 {
			return run.Agents[i]
		}
	}
	return nil
}

// withRequests adds the open requests of a run's agents, which only hooks know of.
func withRequests(g *board.Group, requests []session.Request) *board.Group {
	if len(requests) == 0 {
		return g
	}
	amended := g
	for i, a := range g.Agents {
		request, asked := requestOf(requests, a.Thread)
		if !asked || a.State != session.Working {
			continue
		}
		if amended == g {
			amended = new(*g)
			amended.Agents = slices.Clone(g.Agents)
		}
		asker := *a
		asker.State = request.State
		asker.Preview = request.Text
		amended.Agents[i] = &asker
		amended.State = request.State
	}
	return amended
}

func requestOf(requests []session.Request, agent string) (session.Request, bool) {
	i := slices.IndexFunc(requests, func(q session.Request) bool { return q.Agent == agent })
	if i < 0 || agent == "" {
		return session.Request{}, false
	}
	return requests[i], true
}
