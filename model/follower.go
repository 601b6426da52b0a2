package model

import (
	"reflect"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/view"
)

// rereadAfter is the least time between two readings of one row.
const rereadAfter = 500 * time.Millisecond

// follower keeps the sheet of the row whose detail is on the screen up to date. Reading and laying out
// happen in a command, one at a time, so neither a slow disk nor a long answer holds up a key.
type follower struct {
	// subject and width are what was last asked for.
	subject board.Subject
	width   int
	// reads is how many readings are owed. A change owes two, since an agent's files can lag behind its events.
	reads int
	// aged means that the times on the sheet are out of date.
	aged    bool
	busy    bool
	resting bool
	latest  sheetMsg
}

// sheetMsg is a detail that was read, and its sheet.
type sheetMsg struct {
	id     string
	detail board.Detail
	sheet  view.Sheet
}

// restedMsg ends the pause after a reading.
type restedMsg struct{}

// sheetOf returns a row's sheet, which is empty until it has been read.
func (f *follower) sheetOf(s board.Subject) view.Sheet {
	if f.latest.id != s.FullID() {
		return view.Sheet{}
	}
	return f.latest.sheet
}

// followDetail asks for whatever the page or the panel lacks after a message.
func (m *Model) followDetail(msg tea.Msg) tea.Cmd {
	f := &m.follower
	switch msg := msg.(type) {
	case restedMsg:
		f.resting = false
	case tickMsg:
		f.aged = true
		// A transcript can grow with no event. Only an open page is worth looking for that.
		if m.followsWork() {
			f.reads = max(f.reads, 1)
		}
	case sheetMsg:
		f.busy = false
		f.latest = msg
	}
	subject, wanted := m.detailSubject()
	if !wanted {
		f.subject = board.Subject{}
		return nil
	}
	if !sameRow(subject, f.subject) {
		f.reads = 2
	}
	f.subject = subject
	isNew := f.latest.id != subject.FullID()
	switch {
	case f.busy:
		return nil
	case isNew, f.reads > 0 && !f.resting:
		return m.readSheet()
	case f.aged, f.width != m.screen.Width:
		detail := f.latest.detail
		return m.makeSheet(func() board.Detail { return detail })
	}
	return nil
}

// detailSubject returns the row whose detail is on the screen, if any is.
func (m *Model) detailSubject() (board.Subject, bool) {
	if page, open := m.mode.(*reading); open {
		return page.subject, true
	}
	if m.screen.PanelHeight() > 0 {
		if panel := m.shown().Panel; panel != nil {
			return panel.Subject, true
		}
	}
	return board.Subject{}, false
}

// sameRow reports whether two subjects are one row, unchanged.
func sameRow(a, b board.Subject) bool {
	if b.Session == nil || a.FullID() != b.FullID() || a.Card.Stale != b.Card.Stale || !a.Card.SameWork(b.Card) {
		return false
	}
	switch {
	case a.Agent != nil:
		return reflect.DeepEqual(a.Agent, b.Agent)
	case a.Group != nil:
		return reflect.DeepEqual(a.Group, b.Group)
	}
	return reflect.DeepEqual(a.Session, b.Session)
}

func (m *Model) readSheet() tea.Cmd {
	f := &m.follower
	f.reads = max(f.reads-1, 0)
	read, readEarlier, subject := m.ReadDetail, m.ReadEarlier, f.subject
	page, isOpen := m.mode.(*reading)
	earlier := isOpen && page.earlier
	cmd := m.makeSheet(func() board.Detail {
		detail := read(subject)
		if earlier {
			detail.Earlier = append([]board.Turn{}, readEarlier(subject)...)
		}
		return detail
	})
	if f.resting {
		return cmd
	}
	f.resting = true
	return tea.Batch(cmd, tea.Tick(rereadAfter, func(time.Time) tea.Msg { return restedMsg{} }))
}

func (m *Model) makeSheet(source func() board.Detail) tea.Cmd {
	f := &m.follower
	f.busy = true
	f.aged = false
	f.width = m.screen.Width
	id, width, theme, now := f.subject.FullID(), f.width, m.theme, m.screen.Now
	return func() tea.Msg {
		detail := source()
		return sheetMsg{id: id, detail: detail, sheet: theme.Sheet(detail, width, now)}
	}
}
