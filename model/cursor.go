package model

import (
	"cmp"
	"slices"

	"charm.land/bubbles/v2/key"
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

// updateRows rebuilds the rows. The cursor keeps its row, and what is in sight keeps its place on the screen.
func (m *Model) updateRows() {
	oldRows := m.screen.Rows
	oldCursor := m.cursor
	m.screen.Rows = view.Rows(m.screen.Snapshot, view.Layout{
		Width: m.screen.Width, Height: m.screen.Height, Folds: m.folds, Filter: m.screen.Filter,
		Spare: m.spareRows, Heights: m.heights, Now: m.screen.Now,
	})
	m.spareRows = oldRows
	m.selectRow(m.successor(oldRows, oldCursor))

	top := min(m.screen.Top, len(oldRows))
	if m.wheeled {
		if first := slices.IndexFunc(oldRows[top:], view.Row.Selectable); first >= 0 && top > 0 {
			top = m.successor(oldRows, top+first) - first
		}
		m.scrollTo(top)
		return
	}
	if oldCursor >= 0 && top > 0 {
		m.screen.Top += m.cursor - oldCursor
	}
	m.revealCursor()
}

// successor returns where one of the old rows is now. For one that has gone, that is the card, group or count that it
// folded into, or the session that a folded card stood for, or else the next row that survives, or else the one before.
func (m *Model) successor(oldRows []view.Row, index int) int {
	firstRow := slices.IndexFunc(m.screen.Rows, view.Row.Selectable)
	if index < 0 {
		return firstRow
	}
	old := oldRows[index]
	if i := m.indexOf(old.ID); i >= 0 {
		return i
	}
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
	if i := m.nearestCount(old, index); i >= 0 {
		return i
	}
	indexByID := make(map[string]int, len(m.screen.Rows))
	for i, row := range m.screen.Rows {
		if row.Selectable() {
			indexByID[row.ID] = i
		}
	}
	before := slices.Clone(oldRows[:index])
	slices.Reverse(before)
	for _, row := range slices.Concat(oldRows[index:], before) {
		if i, survives := indexByID[row.ID]; survives && row.Selectable() {
			return i
		}
	}
	return firstRow
}

// nearestCount returns the count of a row's phase that lies nearest to an index, or -1.
func (m *Model) nearestCount(old view.Row, index int) int {
	nearest := -1
	for i := range m.screen.Rows {
		if m.screen.Rows[i].CountsPhaseOf(old) && (nearest < 0 || i-index < index-nearest) {
			nearest = i
		}
	}
	return nearest
}

// pageHeight returns how many lines the rows have, or will have again once a page is closed.
func (m *Model) pageHeight() int {
	_, height := m.theme.Body(m.withPanel(browsing{}.show(m, m.screen)))
	return max(height, 1)
}

// lineCount returns how many lines the rows may take, with those that the selected row gains.
func (m *Model) lineCount() int { return len(m.screen.Rows) + max(m.screen.SelectedLines(m.cursor), 1) }

// scroll moves the rows for the wheel, and leaves the cursor on its row.
func (m *Model) scroll(lines int) {
	top := m.screen.Top
	m.scrollTo(top + lines)
	m.wheeled = m.wheeled || m.screen.Top != top
}

// scrollTo makes a row the top one in sight, or comes as near as the ends allow.
func (m *Model) scrollTo(top int) {
	lastTop := m.lineCount() - m.pageHeight()
	m.screen.Top = max(min(top, lastTop), 0)
}

// revealCursor scrolls as little as brings the cursor into sight.
func (m *Model) revealCursor() {
	m.wheeled = false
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
