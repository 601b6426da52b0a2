package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// context is how many lines stay in sight beside the cursor: its card's name
// above the first row, and a preview below the last.
const context = 2

func (m *Model) selected() (view.Row, bool) {
	if m.cursor < 0 {
		return view.Row{}, false
	}
	return m.screen.Rows[m.cursor], true
}

func (m *Model) find(id string) int {
	return slices.IndexFunc(m.screen.Rows, func(r view.Row) bool { return r.ID == id && r.Selectable() })
}

// layOut rebuilds the rows. The cursor keeps its row, and its place on the screen.
func (m *Model) layOut() {
	old, was := m.screen.Rows, m.cursor
	m.screen.Rows = view.Rows(m.screen.Snapshot, view.Layout{Width: m.screen.Width, Folds: m.folds, Filter: m.screen.Filter, Spare: m.spare})
	m.spare = old
	i := m.find(m.screen.Cursor)
	if i < 0 {
		i = m.successor(old, was)
	}
	m.put(i)
	if m.screen.Help != nil {
		return
	}
	inSight := was >= m.screen.Top && was < m.screen.Top+m.page()
	if was >= 0 && m.screen.Top > 0 {
		m.screen.Top += i - was
	}
	if m.scroll(0); inSight {
		m.reveal()
	}
}

// successor finds the cursor a place when its row has gone: the group that it
// folded into, or else the next row that survives, or else the one before.
func (m *Model) successor(old []view.Row, was int) int {
	index := make(map[string]int, len(m.screen.Rows))
	for i, r := range m.screen.Rows {
		if r.Selectable() {
			index[r.ID] = i
		}
	}
	var candidates []view.Row
	if was >= 0 {
		before := slices.Clone(old[:was])
		slices.Reverse(before)
		candidates = slices.Concat(old[was:], before)
		if g := old[was].Group; g != nil {
			if i, ok := index[g.ID]; ok && !m.screen.Rows[i].Open {
				return i
			}
		}
	}
	for _, r := range candidates {
		if i, ok := index[r.ID]; ok && r.Selectable() {
			return i
		}
	}
	return slices.IndexFunc(m.screen.Rows, view.Row.Selectable)
}

func (m *Model) put(i int) {
	if m.cursor, m.screen.Cursor = i, ""; i >= 0 {
		m.screen.Cursor = m.screen.Rows[i].ID
	}
}

func (m *Model) page() int {
	_, height := m.theme.Body(m.screen)
	return max(height, 1)
}

func (m *Model) lines() int {
	if m.screen.Help != nil {
		return m.theme.HelpLines(m.screen)
	}
	// The selected row may add a preview.
	return len(m.screen.Rows) + 1
}

func (m *Model) scroll(lines int) {
	m.screen.Top = max(min(m.screen.Top+lines, m.lines()-m.page()), 0)
}

// reveal scrolls as little as brings the cursor into sight.
func (m *Model) reveal() {
	if m.cursor >= 0 && m.screen.Help == nil {
		page := m.page()
		margin := min(context, (page-1)/2)
		m.screen.Top = min(max(m.screen.Top, m.cursor+margin+1-page), m.cursor-margin)
	}
	m.scroll(0)
}

// move goes that many lines, then on to a row that can hold the cursor.
func (m *Model) move(lines int) {
	if m.screen.Help != nil {
		m.scroll(lines)
		return
	}
	step := max(min(lines, 1), -1)
	for i := m.cursor + step; m.cursor >= 0 && i >= 0 && i < len(m.screen.Rows) && lines*step > 0; i += step {
		if m.screen.Rows[i].Selectable() {
			lines -= i - m.cursor
			m.put(i)
		}
	}
	m.reveal()
}

// foldable returns the row that folds at the cursor: its own, or its group's.
func (m *Model) foldable() (view.Row, bool) {
	r, ok := m.selected()
	if !ok || r.Group == nil {
		return r, false
	}
	if !r.Folds() {
		r = m.screen.Rows[m.find(r.Group.ID)]
	}
	return r, true
}

func (m *Model) toggle() tea.Cmd {
	r, _ := m.foldable()
	return m.fold(!r.Open)
}

func (m *Model) fold(open bool) tea.Cmd {
	r, ok := m.foldable()
	if !ok {
		return nil
	}
	if r.Kind == view.CountRow && !r.Open && !open {
		r.ID = r.Group.ID
	}
	m.folds[r.ID] = open
	m.layOut()
	m.reveal()
	return nil
}
