package model

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/view"
)

const (
	linesPerNotch     = 3
	doubleClickWithin = 500 * time.Millisecond
)

// click is a click that selected a row.
type click struct {
	y     int
	rowID string
	at    time.Time
}

// wheelLines returns how far a notch of the wheel scrolls. Up is negative.
func wheelLines(msg tea.MouseWheelMsg) int {
	switch msg.Button {
	case tea.MouseWheelUp:
		return -linesPerNotch
	case tea.MouseWheelDown:
		return linesPerNotch
	}
	return 0
}

// click selects a row. On a row's fold mark it folds, and on the selected row it focuses.
func (m *Model) click(msg tea.MouseClickMsg) tea.Cmd {
	first, height := m.theme.Body(m.shown())
	if msg.Button != tea.MouseLeft || msg.Y >= first+height {
		return nil
	}
	m.screen.Message = ""
	index := m.clickedRow(msg.Y, first)
	if index < 0 {
		if row, ok := m.screen.RowAt(msg.Y - first); ok && row.IsCardTitle() && m.screen.Filter == "" {
			m.folds[view.CardID(row.Card)] = false
			m.layOut()
		}
		return nil
	}
	wasSelected := index == m.cursor
	m.selectRow(index)
	row := m.screen.Rows[index]
	m.lastClick = click{y: msg.Y, rowID: row.ID, at: m.screen.Now}

	onFoldMark := row.Folds() && m.theme.OnFoldMark(row, m.screen.Width, msg.X)
	switch {
	case onFoldMark, wasSelected && (row.Kind == view.CountRow || row.Kind == view.FoldedCardRow):
		return m.toggleFold()
	case wasSelected:
		return m.focus()
	}
	return nil
}

// clickedRow returns the index of the row that a click on line y means, or -1. The rows start on line first.
func (m *Model) clickedRow(y, first int) int {
	// Selecting a row can shift the lines under the pointer, so a double click stays with its first row.
	last := m.lastClick
	if y == last.y && last.rowID == m.screen.Cursor && m.screen.Now.Sub(last.at) < doubleClickWithin {
		return m.cursor
	}
	row, ok := m.screen.RowAt(y - first)
	if !ok {
		return -1
	}
	return m.indexOf(row.ID)
}
