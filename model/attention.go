package model

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/text"
	"muster/view"
)

// keeps reports whether the filter keeps a session. Without a filter it may lie in a folded card.
func (m *Model) keeps(s *board.Session) bool {
	return m.screen.Filter == "" || m.indexOf(rowOf(s)) >= 0
}

// callers returns the sessions that want the user, of those that the filter keeps.
func (m *Model) callers() []*board.Session {
	return slices.DeleteFunc(m.screen.Snapshot.Callers(), func(s *board.Session) bool { return !m.keeps(s) })
}

// round is a run of presses of tab: the sessions that it has been to, the last of which had the row with the id at.
type round struct {
	been []string
	at   string
}

// nextInNeed returns a session that asks and that this round has not been to, or else the one after the selected one. It may be nil.
func (m *Model) nextInNeed() *board.Session {
	callers := m.callers()
	isSelected := func(s *board.Session) bool { return rowOf(s) == m.screen.Cursor }
	if m.round.at != m.screen.Cursor {
		m.round.been = nil
	}
	if i := slices.IndexFunc(callers, isSelected); i >= 0 && !slices.Contains(m.round.been, callers[i].ID) {
		m.round.been = append(m.round.been, callers[i].ID)
	}
	for _, s := range callers {
		if s.NeedsUser() && !slices.Contains(m.round.been, s.ID) {
			return s
		}
	}
	return board.After(callers, isSelected)
}

// rowOf returns the id of a session's row. A stand-in has none, and calls only through a group.
func rowOf(s *board.Session) string {
	if g := s.WaitingGroup(); s.StandIn && g != nil {
		return g.ID
	}
	return s.ID
}

// selectNextInNeed moves the cursor as `muster next` moves the user.
func (m *Model) selectNextInNeed() tea.Cmd {
	next := m.nextInNeed()
	if next == nil {
		m.say("Nobody needs you.")
		return nil
	}
	m.selectSession(next)
	m.round.at = m.screen.Cursor
	return nil
}

// selectSession puts the cursor on a session, and unfolds its card.
func (m *Model) selectSession(wanted *board.Session) {
	for card, session := range m.screen.Snapshot.Sessions() {
		if session == wanted && m.indexOf(rowOf(wanted)) < 0 {
			delete(m.folds, view.CardID(card))
			m.layOut()
		}
	}
	m.selectRow(m.indexOf(rowOf(wanted)))
	m.revealCursor()
}

// placePopupCursor keeps a popup's cursor on whoever most wants the user, or else on the user's own pane.
// It does so until the user acts, since remote hosts and new requests come after the first frame.
// A row that needs an answer is never left: the user may be about to press enter on it.
func (m *Model) placePopupCursor() {
	if !m.QuitOnJump || m.touched || m.screen.Height == 0 {
		return
	}
	callers := m.callers()
	if len(callers) > 0 {
		m.selectSession(callers[0])
		m.touched = callers[0].NeedsUser()
		return
	}
	for _, session := range m.screen.Snapshot.Sessions() {
		if session.Seat.Here {
			m.selectSession(session)
		}
	}
}

// canMarkSeen reports whether a session has an unseen result, is this host's, and is kept by the filter.
func (m *Model) canMarkSeen(card *board.Card, s *board.Session) bool {
	return card.Host == "" && s.HoldsUnseen() && m.keeps(s)
}

func (m *Model) markSeen() tea.Cmd {
	var visits []board.Visit
	for card, session := range m.screen.Snapshot.Sessions() {
		if m.canMarkSeen(card, session) {
			visits = append(visits, board.Visit{Pane: cmp.Or(session.Location(), session.Page()), At: m.now().UTC()})
		}
	}
	if len(visits) == 0 {
		m.say("Nothing is unseen.")
		return nil
	}
	done := Say("Marked " + text.Plural(len(visits), "result") + " as seen.")
	return attempt("mark them", func() error { return m.effects.MarkSeen(visits) }, done)
}

// markRead counts the result that a page shows as seen, and leaves any later one of that session unseen.
func (m *Model) markRead(s board.Subject) tea.Cmd {
	at := s.Session.Since
	if s.Group != nil {
		at = s.Group.UpdatedAt
	}
	if s.Card.Host != "" || !view.RowOf(s).Unseen() {
		return nil
	}
	return attempt("mark it", func() error { return m.effects.MarkSeen([]board.Visit{{Pane: s.Session.Page(), At: at}}) }, nil)
}
