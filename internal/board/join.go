package board

import (
	"slices"
	"time"
)

// Linger is how long an exited session stays for the sake of its groups.
const Linger = 24 * time.Hour

// MarkNested marks the sessions that run under another. A launcher with an agent's name is no session, and nests nothing.
func (f Facts) MarkNested() {
	leads := make(map[Process]bool, len(f.Sessions))
	for i := range f.Sessions {
		o := &f.Sessions[i]
		if !o.Shell {
			leads[o.Process] = leads[o.Process] || o.Alive
		}
	}
	for i := range f.Sessions {
		o := &f.Sessions[i]
		nests := func(p Process) bool {
			alive, isLead := leads[p]
			return alive || isLead && !o.Alive
		}
		o.Nested = f.leadOf(o) != nil || !o.Detached() && slices.ContainsFunc(o.Ancestors, nests)
	}
}

// Join turns facts into a snapshot. Order never depends on state: cards go by
// repository and path, and sessions by age.
func Join(f Facts, now time.Time) Snapshot { return new(Joiner).Join(f, now) }

// row returns a session's row, or nil if it is hidden.
func (f Facts) row(o *Observed, now time.Time) *Session {
	s := o.session(now)
	s.Groups = slices.DeleteFunc(s.Groups, f.hidesGroup)
	s.Subagents = slices.DeleteFunc(s.Subagents, func(a *Agent) bool { return f.hidesTask(a, now) })
	f.describeTeammates(o, s)
	s.waitForGroups(o)
	if o.Nested {
		// The pane is its parent's.
		s.Pane = ""
	}
	f.keepOutcome(o, s, now)
	s.Seat = f.Seats[s.Location()]
	s.Visit = f.Visits[s.Location()]
	s.Unseen = s.Outcome != "" || s.Missed(s.State, s.Since)
	if f.hidesSession(o, s, now) {
		return nil
	}
	return s
}

func (f Facts) hidesTask(a *Agent, now time.Time) bool {
	old := !a.State.Live() && now.Sub(a.UpdatedAt) > Linger
	return a.Task != "" && (old || f.dismissed(a.Dismissal()) && !a.State.NeedsUser())
}

func (f Facts) hidesSession(o *Observed, s *Session, now time.Time) bool {
	switch {
	case !o.Alive:
		return s.Outcome == "" && (len(s.Dismissals()) == 0 || s.longSilent(now))
	case s.Machine != "":
		// Its machine may be gone. Its next event brings it back.
		return f.dismissed(s.dismissal()) || s.longSilent(now)
	}
	return o.Nested && len(s.Dismissals()) == 0
}

// waitForGroups makes a session whose lead is at rest wait when one of its groups waits for the user, though its tasks work.
func (s *Session) waitForGroups(o *Observed) {
	g := s.waitingGroup()
	if g == nil {
		return
	}
	lead := s.State
	if lead == Working {
		lead, _ = o.state(nil, false)
	}
	if lead == Done || lead == Idle || lead == Failed && s.State == Working {
		s.State = Waiting
		s.Since = g.UpdatedAt
		s.Preview = ""
	}
}

// longSilent is false while delegated work, which outlives its parent, still runs or waits.
func (s *Session) longSilent(now time.Time) bool {
	liveGroup := slices.ContainsFunc(s.Groups, func(g *Group) bool { return g.State == Working || g.State == Waiting })
	return !liveGroup && Count(s.Subagents).Live() == 0 && now.Sub(s.LastSignOfLife()) > Linger
}

// LastSignOfLife returns when the session or any of its agents last did something.
func (s *Session) LastSignOfLife() time.Time {
	at := s.UpdatedAt
	for _, g := range s.Groups {
		at = Latest(at, g.UpdatedAt)
	}
	for _, a := range s.Subagents {
		at = Latest(at, a.UpdatedAt)
	}
	return at
}
