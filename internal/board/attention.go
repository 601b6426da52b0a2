package board

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/proc"
	"muster/internal/session"
)

// Visit is when the user last looked at a pane.
type Visit struct {
	Pane    Pane         `json:"pane"`
	Machine proc.Machine `json:"machine,omitzero"`
	At      time.Time    `json:"at,omitzero"`
	// Awaited means that tmux has been asked to tell of the next visit.
	Awaited bool `json:"awaited,omitempty"`
}

// Location returns the session's pane with its server.
func (s *Session) Location() Pane { return Pane{s.Server, s.Pane} }

// Page stands in a Visit for the session on a dashboard, where it can be read without going to any pane.
func (s *Session) Page() Pane { return Pane{ID: s.ID} }

// Missed reports whether something finished or failed at a time, and the user has not looked at the session since.
// Without a pane, that counts only for a live session of the user's own on this machine.
func (s *Session) Missed(state session.State, at time.Time) bool {
	isOwn := s.Record != nil && s.State != session.Exited && s.Machine == "" && !s.Nested
	return (s.Pane != "" || isOwn) && (state == session.Done || state == session.Failed) && at.After(s.Visit.At)
}

// AtOwnDialog reports whether the session waits at a dialog that only its pane's text tells of.
func (s *Session) AtOwnDialog() bool {
	return s.State.NeedsUser() && len(s.Requests) > 0 && s.Requests[0].ID == session.OwnDialog
}

// HoldsUnseen reports whether the session or one of its groups has a result that the user has yet to look at.
func (s *Session) HoldsUnseen() bool {
	return s.Unseen || slices.ContainsFunc(s.Groups, func(g *Group) bool { return s.Missed(g.State, g.UpdatedAt) })
}

// Standing returns the state by which a session is counted, and since when it holds. That is its own,
// unless it has exited or failed and left a group that waits for the user, or has exited with an Outcome.
func (s *Session) Standing() (session.State, time.Time) {
	if s.State == session.Exited || s.State == session.Failed {
		if g := s.WaitingGroup(); g != nil {
			return session.Waiting, g.UpdatedAt
		}
	}
	return cmp.Or(s.Outcome, s.State), s.Since
}

// LeftWork reports whether the session has exited, and what it delegated works on.
func (s *Session) LeftWork() bool {
	groupWorks := slices.ContainsFunc(s.Groups, func(g *Group) bool { return g.Progresses || g.State == session.Working })
	return s.State == session.Exited && (groupWorks || Count(s.Subagents).Live() > 0)
}

// NeedsUser reports whether the session, or a group that it left, waits for a person.
func (s *Session) NeedsUser() bool {
	state, _ := s.Standing()
	return state.NeedsUser()
}

// Asks reports whether the group is one that its parent has set to wait for the user.
func (g *Group) Asks() bool { return g.State == session.Waiting && g.Source == SourceDelegated }

// WaitingGroup returns the first of its groups that asks for the user, or nil.
func (s *Session) WaitingGroup() *Group {
	for _, g := range s.Groups {
		if g.Asks() {
			return g
		}
	}
	return nil
}

// Calls reports whether one of the card's sessions wants the user.
func (c *Card) Calls(s *Session) bool { return !c.Stale && (s.NeedsUser() || s.Unseen) }

// Callers returns the sessions that want the user: those that need an answer,
// longest-waiting first, then those that finished unseen.
func (s Snapshot) Callers() []*Session {
	var needy, finished []*Session
	for card, session := range s.Sessions() {
		switch {
		case !card.Calls(session):
		case session.NeedsUser():
			needy = append(needy, session)
		default:
			finished = append(finished, session)
		}
	}
	byAge := func(a, b *Session) int {
		_, aSince := a.Standing()
		_, bSince := b.Standing()
		return aSince.Compare(bSince)
	}
	slices.SortStableFunc(needy, byAge)
	slices.SortStableFunc(finished, byAge)
	return append(needy, finished...)
}

// After returns the session that follows the current one, going round, or else the first.
func After(callers []*Session, current func(*Session) bool) *Session {
	if len(callers) == 0 {
		return nil
	}
	return callers[(slices.IndexFunc(callers, current)+1)%len(callers)]
}

// Pane is a tmux pane that is known to show a session.
type Pane struct {
	Server TmuxServer `json:"server"`
	ID     string     `json:"id"`
}

// Seat is where a pane is in tmux, and whether the user is there. The zero Seat is an unknown one.
type Seat struct {
	// Window is the tmux session and the window's number, as "work:3".
	Window string
	// Name is the window's name. If tmux chose it, after the running program, it says little and is in AutomaticName instead.
	Name, AutomaticName string
	// Here means that the user is in the pane, or has stepped from it into the dashboard beside it.
	Here bool
}

// TmuxServer identifies a tmux server. A restart keeps the socket and changes the pid.
type TmuxServer struct {
	Socket string `json:"socket"`
	PID    int    `json:"pid"`
}
