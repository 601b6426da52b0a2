package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// foldTarget returns the id of what folds at a row: the row itself, or else its group, or else its card.
// It is "" under a filter for a card, which stays open to show what matches.
func (m *Model) foldTarget(row view.Row) string {
	switch {
	case row.Folds():
		return row.FoldID()
	case row.Group != nil:
		return row.Group.ID
	case row.Card == nil || row.Kind == view.LeftCardRow || m.screen.Filter != "":
		return ""
	}
	return view.CardID(row.Card)
}

func (m *Model) toggleFold() tea.Cmd {
	row, _ := m.selected()
	m.setFold(m.foldTarget(row), row.Folds() && !row.Open)
	return nil
}

func (m *Model) unfold() tea.Cmd {
	if row, _ := m.selected(); row.Folds() || row.Group != nil {
		m.setFold(m.foldTarget(row), true)
	}
	return nil
}

// fold closes what is at the cursor, or if that is closed already, what it lies in.
func (m *Model) fold() tea.Cmd {
	row, _ := m.selected()
	switch {
	case row.Kind == view.CountRow && !row.Open:
		m.setFold(row.Group.ID, false)
	case row.Kind == view.GroupRow && !row.Open:
		m.setFold(m.foldTarget(view.Row{Card: row.Card}), false)
	default:
		m.setFold(m.foldTarget(row), false)
	}
	return nil
}

func (m *Model) setFold(id string, open bool) {
	if id == "" {
		return
	}
	m.folds[id] = open
	m.layOut()
	m.revealCursor()
}

// toggleCards folds every card, or unfolds them if all are folded.
func (m *Model) toggleCards() tea.Cmd {
	if m.screen.Filter != "" {
		m.say("Cards stay open under a filter.")
		return nil
	}
	anyOpen := slices.ContainsFunc(m.screen.Rows, view.Row.IsCardTitle)
	for _, card := range m.screen.Snapshot.Cards {
		m.folds[view.CardID(card)] = !anyOpen
	}
	m.layOut()
	m.revealCursor()
	return nil
}
