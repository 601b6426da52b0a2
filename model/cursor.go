package model

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// scrollMargin is how many lines stay in sight beside the cursor: its card's
// name above the first row, and a preview below the last.
const scrollMargin = 2

func (m *Model) selected() (view.Row, bool) {
	if m.cursor < 0 {
		return view.Row{}, false
	}
	return m.screen.Rows[m.cursor], true
}

// selectRow puts the cursor on the row with an index, or nowhere for -1.
func (m *Model) selectRow(index int) {
	m.cursor = index
	row, _ := m.selected()
	m.screen.Cursor = row.ID
}

// indexOf returns the index of the selectable row with an id, or -1.
func (m *Model) indexOf(id string) int {
	return slices.IndexFunc(m.screen.Rows, func(r view.Row) bool { return r.ID == id && r.Selectable() })
}

// layOut rebuilds the rows after the user has changed how they lie, which takes effect at once.
func (m *Model) layOut() {
	clear(m.heights)
	m.updateRows()
}

// updateRows rebuilds the rows. The cursor keeps its row, and its place on the screen.
func (m *Model) updateRows() {
	oldRows := m.screen.Rows
	oldCursor := m.cursor
	m.screen.Rows = view.Rows(m.screen.Snapshot, view.Layout{
		Width: m.screen.Width, Folds: m.folds, Filter: m.screen.Filter,
		Spare: m.spareRows, Heights: m.heights, Now: m.screen.Now,
	})
	m.spareRows = oldRows

	cursor := m.indexOf(m.screen.Cursor)
	if cursor < 0 {
		cursor = m.successor(oldRows, oldCursor)
	}
	m.selectRow(cursor)

	wasInSight := oldCursor >= m.screen.Top && oldCursor < m.screen.Top+m.pageHeight()
	if oldCursor >= 0 && m.screen.Top > 0 {
		m.screen.Top += cursor - oldCursor
	}
	m.scrollTo(m.screen.Top)
	if wasInSight {
		m.revealCursor()
	}
}

// successor finds the cursor a place when its row has gone: the card or group that it folded into,
// or the session that a folded card stood for, or else the next row that survives, or else the one before.
func (m *Model) successor(oldRows []view.Row, oldCursor int) int {
	firstRow := slices.IndexFunc(m.screen.Rows, view.Row.Selectable)
	if oldCursor < 0 {
		return firstRow
	}
	old := oldRows[oldCursor]
	if i := m.indexOf(view.CardID(old.Card)); i >= 0 {
		return i
	}
	if i := m.indexOf(old.Session.ID); i >= 0 && old.Kind == view.FoldedCardRow {
		return i
	}
	if group := old.Group; group != nil {
		if i := m.indexOf(group.ID); i >= 0 && !m.screen.Rows[i].Open {
			return i
		}
	}
	indexByID := make(map[string]int, len(m.screen.Rows))
	for i, row := range m.screen.Rows {
		if row.Selectable() {
			indexByID[row.ID] = i
		}
	}
	before := slices.Clone(oldRows[:oldCursor])
	slices.Reverse(before)
	for _, row := range slices.Concat(oldRows[oldCursor:], before) {
		if i, survives := indexByID[row.ID]; survives && row.Selectable() {
			return i
		}
	}
	return firstRow
}

// pageHeight returns how many lines the rows have.
func (m *Model) pageHeight() int {
	_, height := m.theme.Body(m.shown())
	return max(height, 1)
}

// lineCount returns how many lines the rows may take, with those that the selected row gains.
func (m *Model) lineCount() int { return len(m.screen.Rows) + max(m.screen.SelectedLines(m.cursor), 1) }

func (m *Model) scroll(lines int) { m.scrollTo(m.screen.Top + lines) }

// scrollTo makes a row the top one in sight, or comes as near as the ends allow.
func (m *Model) scrollTo(top int) {
	lastTop := m.lineCount() - m.pageHeight()
	m.screen.Top = max(min(top, lastTop), 0)
}

// revealCursor scrolls as little as brings the cursor into sight.
func (m *Model) revealCursor() {
	top := m.screen.Top
	if m.cursor >= 0 {
		height := m.pageHeight()
		margin := min(scrollMargin, (height-1)/2)
		top = min(top, m.cursor-margin)
		top = max(top, m.cursor+max(margin, m.screen.SelectedLines(m.cursor))+1-height)
		top = min(top, m.cursor)
	}
	m.scrollTo(top)
}

// moveCursor goes that many lines, then on to a row that can hold the cursor.
func (m *Model) moveCursor(lines int) tea.Cmd {
	step := cmp.Compare(lines, 0)
	start := m.cursor
	for i := start + step; i >= 0 && i < len(m.screen.Rows); i += step {
		if !m.screen.Rows[i].Selectable() {
			continue
		}
		m.selectRow(i)
		if farEnough := (i-start)*step >= lines*step; farEnough {
			break
		}
	}
	m.revealCursor()
	return nil
}
