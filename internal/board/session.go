package board

import (
	"cmp"
	"slices"
	"time"
)

// session rolls one session up, dismissed groups included: they still work.
func (o *Observed) session(now time.Time) *Session {
	s := &Session{
		ID: o.ID, Provider: o.Provider, Thread: o.Thread, PID: o.pid(), Machine: o.Elsewhere,
		Title: cmp.Or(o.Name, o.Title), Preview: o.Preview, Model: o.Model, UpdatedAt: o.UpdatedAt, PromptAt: o.PromptAt,
	}
	s.WorkAt = cmp.Or(o.WorkAt, o.PromptAt)
	if o.Status != nil {
		s.Title = cmp.Or(o.Status.Title, s.Title)
		s.UpdatedAt = Latest(s.UpdatedAt, o.Status.At)
	}
	s.addFigures(o, now)
	requests := o.openRequests()
	s.Record, s.Requests = o.Record, requests
	for _, run := range o.Runs {
		s.Groups = append(s.Groups, withHookNews(run.Group, requests, o.FailedInRuns))
	}
	s.Groups = append(s.Groups, o.Groups...)
	if !o.Alive {
		s.Subagents = slices.Clone(o.Tasks)
		s.UpdatedAt = cmp.Or(s.UpdatedAt, s.LastSignOfLife())
		s.State = Exited
		s.Since = s.UpdatedAt
		s.Preview = ""
		return s
	}
	s.Pane, s.Server = o.Pane.ID, o.Pane.Server
	s.Subagents = append(o.subagents(requests), o.Tasks...)
	othersWork := o.hasLiveRun() || o.hasWorkingGroup() || Count(s.Subagents).Live() > 0 || o.aboutToHearOfRun(now)
	s.State, s.Since = o.state(requests, othersWork)
	switch {
	case o.Suspended:
		s.suspend()
	case s.State.NeedsUser() && len(requests) > 0:
		s.Preview = requests[0].Text
	case s.State == Idle:
		s.Preview = ""
	}
	o.explainPause(s)
	s.Returned = o.Returned && s.State == Working && s.Pause.IsZero()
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
	return slices.ContainsFunc(o.Groups, func(g *Group) bool { return g.State == Working || len(g.Active) > 0 })
}

// aboutToHearOfRun reports whether a run has ended and is about to begin the lead's next turn.
func (o *Observed) aboutToHearOfRun(now time.Time) bool {
	// A clock that was set back must not draw the moment out.
	if o.status() != Idle || !now.Before(o.Status.UnsureUntil) || o.Status.UnsureUntil.Sub(now) > time.Second {
		return false
	}
	return slices.ContainsFunc(o.Runs, func(run Run) bool {
		return (run.State == Done || run.State == Failed) && o.hasYetToHearOf(run)
	})
}

// hasYetToHearOf reports whether the lead has not said that a run is over. A resume may have another run id than its group.
func (o *Observed) hasYetToHearOf(run Run) bool {
	return slices.ContainsFunc(o.Launches, func(l Launch) bool { return l.TaskID == run.Revision && !l.Over })
}

func (o *Observed) status() State {
	if o.Status == nil {
		return ""
	}
	return o.Status.State
}

// state ranks a wait above work, and work above however the last turn ended.
func (o *Observed) state(requests []Request, othersWork bool) (state State, since time.Time) {
	status := o.status()
	switch {
	case status == Blocked && len(requests) > 0:
		// The request knows better whether it is a question.
		return requests[0].State, o.Status.At
	case status.NeedsUser():
		return status, o.Status.At
	case len(requests) > 0:
		return requests[0].State, requests[0].At
	case status == Working && o.PromptAt.IsZero():
		return Working, o.Status.At
	case status == Working || othersWork || status == "" && o.Turn == Working:
		return Working, cmp.Or(o.PromptAt, o.TurnAt, o.StartedAt)
	case o.Turn == Working:
		// The turn ended and no hook said how: an interrupt.
		return Idle, o.Status.At
	case status == Idle:
		return o.Turn, Latest(o.TurnAt, o.StartedAt)
	}
	return o.Turn, cmp.Or(o.TurnAt, o.StartedAt)
}

func (o *Observed) openRequests() []Request {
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
func (o *Observed) askerHasEnded(request Request) bool {
	if request.Agent == "" {
		return false
	}
	if a := o.agentOfRun(request.Agent); a != nil {
		return !a.State.Live()
	}
	end := o.Activity[request.Agent].End
	return end == Stopped || end == Failed
}

// Latest returns the later of two times.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
