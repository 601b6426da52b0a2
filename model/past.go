package model

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
	"muster/view"
)

// present is what the history has taken the place of. The history is a board too, so the same keys browse it.
type present struct {
	snapshot       board.Snapshot
	filter, cursor string
}

// historyMsg is the history as it was read.
type historyMsg board.Snapshot

func (m *Model) inHistory() bool { return m.screen.Snapshot.Past }

func (m *Model) toggleHistory() tea.Cmd {
	if m.inHistory() {
		m.closeHistory()
		return nil
	}
	m.present = present{m.screen.Snapshot, m.screen.Filter, m.screen.Cursor}
	m.showBoard(board.Snapshot{Version: board.Version, Past: true}, "", "")
	m.screen.Loading = true
	return func() tea.Msg { return historyMsg(m.Launcher.History()) }
}

func (m *Model) closeHistory() {
	m.screen.Loading = false
	m.showBoard(m.present.snapshot, m.present.filter, m.present.cursor)
}

func (m *Model) showBoard(snapshot board.Snapshot, filter, cursor string) {
	m.screen.Snapshot, m.screen.Filter, m.screen.Top = snapshot, filter, 0
	m.selectRow(-1)
	m.layOut()
	if index := m.indexOf(cursor); index >= 0 {
		m.selectRow(index)
		m.revealCursor()
	}
}

func (m *Model) historyHints(row view.Row) (hints []key.Binding) {
	if row.Kind == view.SessionRow {
		hints = append(hints, hint("↵", "resume"), hint("/", "filter"), hint("i", "detail"))
	}
	return append(hints, hint("esc", "back"))
}

// resumes returns the id of the session that enter would resume on a row, or "".
func resumes(row view.Row) string {
	s := row.Session
	switch {
	case row.Card.Host != "" || row.IsTask():
	case row.Kind == view.LeftCardRow:
		return row.Card.LastSession
	case s.Resumable, s.Past, s.State == session.Exited && s.Pane == "" && s.Machine == "" && s.Record != nil && s.Record.HasConversation():
		return s.ID
	}
	return ""
}

// resumedMsg says that sessions are back on the board.
type resumedMsg struct {
	news    string
	focused bool
}

func (m *Model) resume(ids []string, focus bool) tea.Cmd {
	m.say("Resuming.")
	return func() tea.Msg {
		news, err := m.Launcher.Resume(ids, focus)
		if err != nil {
			return cannot("resume", err)
		}
		return resumedMsg{news, focus}
	}
}

func (m *Model) resumed(msg resumedMsg) {
	if m.inHistory() {
		m.mode = browsing{}
		m.closeHistory()
	}
	m.say(msg.news)
	m.quitting = m.QuitOnJump && msg.focused
}

func (m *Model) resumeAll() tea.Cmd {
	ids := m.screen.Snapshot.Resumable()
	if len(ids) == 0 {
		m.say("No session was cut off.")
		return nil
	}
	return m.resume(ids, false)
}
