package join

import (
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/session"
)

// WithNesting marks the sessions that run under another. A launcher with an agent's name is no session, and nests nothing.
func (f Facts) WithNesting() Facts {
	f = f.Clone()
	leads := make(map[proc.Process]bool, len(f.Sessions))
	for i := range f.Sessions {
		o := &f.Sessions[i]
		if !o.Shell {
			leads[o.Process] = leads[o.Process] || o.Alive
		}
	}
	for i := range f.Sessions {
		o := &f.Sessions[i]
		nests := func(p proc.Process) bool {
			alive, isLead := leads[p]
			return alive || isLead && !o.Alive
		}
		o.Nested = f.leadOf(o) != nil || !o.Detached() && slices.ContainsFunc(o.Ancestors, nests)
	}
	return f
}

// Live returns the sessions that have not exited, whether or not they have a row.
// Another machine's counts only while its row stays, since that machine may be gone.
func (f Facts) Live(now time.Time) (live []Observed) {
	for _, o := range f.Sessions {
		if o.Alive && (o.Elsewhere == "" || f.row(&o, now) != nil) {
			live = append(live, o)
		}
	}
	return live
}

// row returns a session's row, or nil if it is hidden.
func (f Facts) row(o *Observed, now time.Time) *board.Session {
	s := o.session(now)
	s.Groups = slices.DeleteFunc(s.Groups, f.hidesGroup)
	s.Subagents = slices.DeleteFunc(s.Subagents, func(a *board.Agent) bool { return f.hidesTask(a, now) })
	f.describeTeammates(o, s)
	waitForGroups(s, o)
	if o.Nested {
		// The pane is its parent's.
		s.Pane = ""
	}
	f.keepOutcome(o, s, now)
	f.keepResumable(o, s, now)
	describeStart(o, s, now)
	s.Seat = f.Seats[s.Location()]
	s.Visit = f.visit(s)
	s.Nested = o.Nested
	s.Unseen = s.Outcome != "" && s.Since.After(s.Visit.At) || s.Missed(s.State, s.Since)
	if f.hidesSession(o, s, now) {
		return nil
	}
	return s
}

// visit returns when the user last looked at a session: in its pane, or on a dashboard.
func (f Facts) visit(s *board.Session) board.Visit {
	visit := f.Visits[s.Location()]
	visit.At = session.Latest(visit.At, f.Visits[s.Page()].At)
	return visit
}

func (f Facts) hidesTask(a *board.Agent, now time.Time) bool {
	old := !a.State.Live() && now.Sub(a.UpdatedAt) > session.Linger
	return a.Task != "" && (old || f.dismissed(a.Dismissal()) && !a.State.NeedsUser())
}

func (f Facts) hidesSession(o *Observed, s *board.Session, now time.Time) bool {
	switch {
	case !o.Alive:
		return s.Outcome == "" && !s.Resumable && (len(s.Dismissals()) == 0 || longSilent(s, now))
	case s.Machine != "":
		// Its machine may be gone. Its next event brings it back.
		return f.dismissed(s.SilenceDismissal()) || longSilent(s, now)
	}
	return o.Nested && len(s.Dismissals()) == 0
}

// waitForGroups makes a session whose lead is at rest wait when one of its groups waits for the user, though its tasks work.
func waitForGroups(s *board.Session, o *Observed) {
	g := s.WaitingGroup()
	if g == nil {
		return
	}
	lead := s.State
	if lead == session.Working {
		lead, _ = o.state(nil, false)
	}
	if lead == session.Done || lead == session.Idle || lead == session.Failed && s.State == session.Working {
		s.State = session.Waiting
		s.Since = g.UpdatedAt
		s.Preview = ""
	}
}

// longSilent is false while delegated work, which outlives its parent, still runs or waits.
func longSilent(s *board.Session, now time.Time) bool {
	liveGroup := slices.ContainsFunc(s.Groups, func(g *board.Group) bool {
		return g.State == session.Working ||
			g.State == session.Waiting
	})
	return !liveGroup && board.Count(s.Subagents).Live() == 0 && now.Sub(s.LastSignOfLife()) > session.Linger
}

func (f Facts) dismissed(d board.Dismissal) bool {
	made, found := f.Dismissed[d.ID]
	return found && made.Revision == d.Revision && (d.Question == "" || d.Question == made.Question)
}

func (f Facts) hidesGroup(g *board.Group) bool { return f.dismissed(g.Dismissal()) && !g.HasAsker() }
