package board

import (
	"cmp"
	"slices"
	"time"
)

// Visit is when the user last looked at a pane.
type Visit struct {
	Pane    Pane      `json:"pane"`
	Machine Machine   `json:"machine,omitzero"`
	At      time.Time `json:"at,omitzero"`
	// Awaited means that tmux has been asked to tell of the next visit.
	Awaited bool `json:"awaited,omitempty"`
}

// Location returns the session's pane with its server.
func (s *Session) Location() Pane { return Pane{s.Server, s.Pane} }

// Missed reports whether something finished or failed at a time, and the session's pane has not been visited since.
func (s *Session) Missed(state State, at time.Time) bool {
	return s.Pane != "" && (state == Done || state == Failed) && at.After(s.Visit.At)
}

// HoldsUnseen reports whether the session or one of its groups has a result that the user has yet to look at.
func (s *Session) HoldsUnseen() bool {
	return s.Unseen || slices.ContainsFunc(s.Groups, func(g *Group) bool { return s.Missed(g.State, g.UpdatedAt) })
}

// Standing returns the state by which a session is counted, and since when it holds. That is its own,
// unless it has exited or failed and left a group that waits for the user, or has exited with an Outcome.
func (s *Session) Standing() (State, time.Time) {
	if s.State == Exited || s.State == Failed {
		if g := s.waitingGroup(); g != nil {
			return Waiting, g.UpdatedAt
		}
	}
	return cmp.Or(s.Outcome, s.State), s.Since
}

// LeftWork reports whether the session has exited, and what it delegated works on.
func (s *Session) LeftWork() bool {
	groupWorks := slices.ContainsFunc(s.Groups, func(g *Group) bool { return len(g.Active) > 0 || g.State == Working })
	return s.State == Exited && (groupWorks || Count(s.Subagents).Live() > 0)
}

// NeedsUser reports whether the session, or a group that it left, waits for a person.
func (s *Session) NeedsUser() bool {
	state, _ := s.Standing()
	return state.NeedsUser()
}

// Asks reports whether the group is one that its parent has set to wait for the user.
func (g *Group) Asks() bool { return g.State == Waiting && g.Source == SourceDelegated }

func (s *Session) waitingGroup() *Group {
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
