package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/view"
)

// keeps reports whether the filter keeps a session. Without a filter it may lie in a folded card.
func (m *Model) keeps(s *board.Session) bool { return m.screen.Filter == "" || m.indexOf(s.ID) >= 0 }

// callers returns the sessions that want the user, of those that the filter keeps.
func (m *Model) callers() []*board.Session {
	return slices.DeleteFunc(m.screen.Snapshot.Callers(), func(s *board.Session) bool { return !m.keeps(s) })
}

// nextInNeed returns the session that wants the user after the selected one, or nil.
func (m *Model) nextInNeed() *board.Session {
	return board.After(m.callers(), func(s *board.Session) bool { return s.ID == m.screen.Cursor })
}

// selectNextInNeed moves the cursor as `muster next` moves the user.
func (m *Model) selectNextInNeed() tea.Cmd {
	next := m.nextInNeed()
	if next == nil {
		m.say("Nobody needs you.")
		return nil
	}
	m.selectSession(next)
	return nil
}

// selectSession puts the cursor on a session, and unfolds its card.
func (m *Model) selectSession(wanted *board.Session) {
	for card, session := range m.screen.Snapshot.Sessions() {
		if session == wanted && m.indexOf(wanted.ID) < 0 {
			delete(m.folds, view.CardID(card))
			m.layOut()
		}
	}
	m.selectRow(m.indexOf(wanted.ID))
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
	var panes []board.Pane
	for card, session := range m.screen.Snapshot.Sessions() {
		if m.canMarkSeen(card, session) {
			panes = append(panes, session.Location())
		}
	}
	if len(panes) == 0 {
		m.say("Nothing is unseen.")
		return nil
	}
	done := Say("Marked " + view.Plural(len(panes), "result") + " as seen.")
	return attempt("mark them", func() error { return m.effects.MarkSeen(panes) }, done)
}
