package model

import (
	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// foldable returns the row that folds at the cursor: its own, or its group's.
func (m *Model) foldable() (view.Row, bool) {
	row, ok := m.selected()
	if !ok || row.Group == nil {
		return view.Row{}, false
	}
	if row.Folds() {
		return row, true
	}
	return m.screen.Rows[m.indexOf(row.Group.ID)], true
}

func (m *Model) toggleFold() tea.Cmd {
	row, _ := m.foldable()
	return m.setFold(!row.Open)
}

func (m *Model) setFold(open bool) tea.Cmd {
	row, ok := m.foldable()
	if !ok {
		return nil
	}
	id := row.ID
	// Closing a count that is closed already closes its group.
	if row.Kind == view.CountRow && !row.Open && !open {
		id = row.Group.ID
	}
	m.folds[id] = open
	m.layOut()
	m.revealCursor()
	return nil
}
