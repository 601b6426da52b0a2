package join

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

// session rolls one session up, dismissed groups included: they still work.
func (o *Observed) session(now time.Time) *board.Session {
	s := &board.Session{
		ID: o.ID, Provider: o.Provider, Thread: o.Thread, PID: o.pid(), Machine: o.Elsewhere,
		Title: cmp.Or(o.Name, o.Title), Preview: o.Preview, Model: o.Model, UpdatedAt: o.UpdatedAt, PromptAt: o.PromptAt,
	}
	s.WorkAt = cmp.Or(o.WorkAt, o.PromptAt)
	s.StandIn = o.StandIn
	if o.Status != nil {
		s.Title = cmp.Or(o.Status.Title, s.Title)
		s.UpdatedAt = session.Latest(s.UpdatedAt, o.Status.At)
	}
	addFigures(s, o, now)
	requests := o.openRequests()
	s.Record, s.Requests = o.Record, requests
	for _, run := range o.Runs {
		s.Groups = append(s.Groups, withRequests(run.Group, requests))
	}
	s.Groups = append(s.Groups, o.Groups...)
	if !o.Alive {
		s.Subagents = slices.Clone(o.Tasks)
		s.UpdatedAt = cmp.Or(s.UpdatedAt, s.LastSignOfLife())
		s.State = session.Exited
		s.Since = s.UpdatedAt
		s.Preview = ""
		return s
	}
	s.Pane, s.Server = o.Pane.ID, o.Pane.Server
	s.Behind = o.Behind
	s.Subagents = append(o.subagents(requests), o.Tasks...)
	othersWork := o.hasLiveRun() || o.hasWorkingGroup() || board.Count(s.Subagents).Live() > 0 || o.BetweenTurns
	s.State, s.Since = o.state(requests, othersWork)
	switch {
	case o.Suspended:
		suspend(s)
	case s.State.NeedsUser() && len(requests) > 0:
		s.Preview = requests[0].Text
	case s.State == session.Idle:
		s.Preview = ""
	}
	o.explainPause(s)
	s.Returned = o.Returned && s.State == session.Working && s.Pause.IsZero()
	return s
}

func (o *Observed) pid() int {
	switch {
	case o.Elsewhere != "":
		return 0
	case o.Shared:
		return o.Client.PID
	}
	return o.Process.PID
}

func (o *Observed) hasLiveRun() bool {
	return slices.ContainsFunc(o.Runs, func(run Run) bool { return !run.Ended })
}

func (o *Observed) hasWorkingGroup() bool {
	return slices.ContainsFunc(o.Groups, func(g *board.Group) bool { return g.State == session.Working || g.Progresses })
}

// HasYetToHearOf reports whether the lead has not said that a run is over. A resume may have another run id than its group.
func (o *Observed) HasYetToHearOf(run Run) bool {
	return slices.ContainsFunc(o.Launches, func(l session.Launch) bool { return l.TaskID == run.Revision && !l.Over })
}

func (o *Observed) status() session.State {
	if o.Status == nil {
		return ""
	}
	return o.Status.State
}

// state ranks a wait above work, and work above however the last turn ended.
func (o *Observed) state(requests []session.Request, othersWork bool) (state session.State, since time.Time) {
	status := o.status()
	switch {
	case status == session.Blocked && len(requests) > 0:
		// The request knows better whether it is a question.
		return requests[0].State, o.Status.At
	case status.NeedsUser():
		return status, o.Status.At
	case len(requests) > 0:
		return requests[0].State, requests[0].At
	case status == session.Working && o.PromptAt.IsZero():
		return session.Working, o.Status.At
	case status == session.Working || othersWork || status == "" && o.Turn == session.Working:
		return session.Working, cmp.Or(o.PromptAt, o.TurnAt, o.StartedAt)
	case o.Turn == session.Working:
		// The turn ended and no hook said how: an interrupt.
		return session.Idle, o.Status.At
	case status == session.Idle:
		return o.Turn, session.Latest(o.TurnAt, o.StartedAt)
	}
	return o.Turn, cmp.Or(o.TurnAt, o.StartedAt)
}

func (o *Observed) openRequests() []session.Request {
	switch status := o.status(); {
	case !o.Alive:
		return nil
	case status == "":
		return o.WithoutRequests(o.askerHasEnded).Requests
	case status.NeedsUser():
		return o.Requests
	}
	return nil
}

// askerHasEnded is needed because an abort fires no hook.
func (o *Observed) askerHasEnded(request session.Request) bool {
	if request.Agent == "" {
		return false
	}
	if a := o.agentOfRun(request.Agent); a != nil {
		return !a.State.Live()
	}
	end := o.Activity[request.Agent].End
	return end == session.Stopped || end == session.Failed
}

// addFigures believes the files over the events, and leaves out the limits that have been reset since they were stated.
func addFigures(s *board.Session, o *Observed, now time.Time) {
	s.Context = o.Figures.Context.Or(o.Context)
	if s.Context.Tokens == 0 {
		s.Context = session.Context{}
	}
	s.Usage = cmp.Or(o.Figures.Usage, o.Usage)
	for _, limit := range o.Figures.RateLimits {
		if limit.ResetsAt.IsZero() || limit.ResetsAt.After(now) {
			s.RateLimits = append(s.RateLimits, limit)
		}
	}
}

// explainPause gives a session whose lead has nothing newer to say the preview of a pause: its own, or that of one of its agents.
func (o *Observed) explainPause(s *board.Session) {
	pause := o.Pause
	if pause.IsZero() && s.State == session.Working && o.Turn != session.Working {
		pause = pauseOfAgents(s)
	}
	if !pause.IsZero() && !s.State.NeedsUser() {
		s.Pause = pause
		s.Preview = pause.Preview()
	}
}

func pauseOfAgents(s *board.Session) session.Pause {
	lists := [][]*board.Agent{s.Subagents}
	for _, g := range s.Groups {
		if g.State.Live() {
			lists = append(lists, g.Agents)
		}
	}
	for _, agents := range lists {
		if i := slices.IndexFunc(agents, func(a *board.Agent) bool { return !a.Pause.IsZero() }); i >= 0 {
			return agents[i].Pause
		}
	}
	return session.Pause{}
}

// suspend shows that nothing in the session's process goes on. Delegated work has processes of its own.
func suspend(s *board.Session) {
	s.State = session.Idle
	s.Note = board.NoteSuspended
	s.Since = s.UpdatedAt
	s.Preview = ""
	s.Subagents = halted(s.Subagents)
	for i, g := range s.Groups {
		if g.Source == board.SourceDelegated || g.Ended() {
			continue
		}
		run := *g
		run.State = session.Stopped
		run.Note = board.NoteSuspended
		run.Agents = halted(g.Agents)
		s.Groups[i] = &run
	}
}

// halted returns the agents with those stopped that run in their session's process. It changes none.
func halted(agents []*board.Agent) []*board.Agent {
	var all []*board.Agent
	for _, a := range agents {
		if a.State.Live() && a.Task == "" {
			a = new(*a)
			a.State = session.Stopped
		}
		all = append(all, a)
	}
	return all
}
