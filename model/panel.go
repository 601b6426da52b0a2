package model

import (
	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// withPanel adds the selected row's detail to a screen of rows that has room for it.
func (m *Model) withPanel(screen view.Screen) view.Screen {
	row, ok := m.selected()
	height := screen.PanelHeight()
	if m.panelHidden || !ok || row.Session == nil || screen.Page != nil || height == 0 {
		return screen
	}
	screen.Panel = &view.Panel{Subject: row.Subject(), Sheet: m.follower.sheetOf(row.Subject()), Height: height}
	return screen
}

func (m *Model) togglePanel() tea.Cmd {
	if m.screen.PanelHeight() == 0 {
		m.say("The panel needs a larger pane. i opens the detail.")
		return nil
	}
	m.panelHidden = !m.panelHidden
	m.revealCursor()
	return nil
}
