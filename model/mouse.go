package model

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/view"
)

const (
	wheelLines  = 3
	doubleClick = 500 * time.Millisecond
)

// click is the last one. Selecting a row can shift the lines under the pointer.
type click struct {
	y  int
	id string
	at time.Time
}

func (m *Model) wheel(msg tea.MouseWheelMsg) {
	switch msg.Button {
	case tea.MouseWheelUp:
		m.scroll(-wheelLines)
	case tea.MouseWheelDown:
		m.scroll(wheelLines)
	}
}

// clicked selects a row. On a row's fold mark it folds, and on the selected row it focuses.
func (m *Model) clicked(msg tea.MouseClickMsg) tea.Cmd {
	first, height := m.theme.Body(m.screen)
	r, ok := m.screen.Line(msg.Y - first)
	if msg.Button != tea.MouseLeft || m.screen.Help != nil || msg.Y >= first+height {
		return nil
	}
	m.screen.Message, m.confirmed = "", nil
	i := m.find(r.ID)
	if msg.Y == m.click.y && m.screen.Now.Sub(m.click.at) < doubleClick && m.click.id == m.screen.Cursor {
		i, ok = m.cursor, true
	}
	if !ok || i < 0 {
		return nil
	}
	again := i == m.cursor
	m.put(i)
	m.click = click{msg.Y, m.screen.Cursor, m.screen.Now}
	switch r := m.screen.Rows[i]; {
	case r.Folds() && (m.theme.OnFold(r, m.screen.Width, msg.X) || again && r.Kind == view.CountRow):
		return m.toggle()
	case again:
		return m.focus()
	}
	return nil
}
