package model

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// browsing is the mode that the others start from and return to. The key table and the mouse act on the rows.
type browsing struct{}

// closePage returns to the rows from a mode that took their place.
func (m *Model) closePage() {
	m.mode = browsing{}
	m.revealCursor()
}

func (browsing) update(m *Model, msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		for _, action := range keyTable() {
			if key.Matches(msg, action.Binding) {
				return action.do(m)
			}
		}
	case tea.MouseClickMsg:
		return m.click(msg)
	case tea.MouseWheelMsg:
		m.scroll(wheelLines(msg))
	}
	return nil
}

func (browsing) show(m *Model, screen view.Screen) view.Screen {
	screen.Hints = m.hints()
	return screen
}
