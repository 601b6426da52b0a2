package view

import (
	"slices"
	"time"

	"muster/internal/session"
)

const (
	// selectedLines is the most that the selected row's preview is wrapped over, and requestLines the most for a request.
	selectedLines = 4
	requestLines  = 6
	// unselectedRequestLines has room for both ends of a command.
	unselectedRequestLines = 2
)

// measurer is a painter for counting lines and cells, which every theme agrees on.
func measurer(screenWidth int, now time.Time) painter {
	return (&Theme{glyphs: glyphsFor(false)}).painter(screenWidth, now)
}

// previewRows returns the lines of a row's preview.
func (p painter) previewRows(r Row, most int) []Row {
	r.Kind = previewRow
	r.most = most
	rows := make([]Row, len(p.excerpt(p.saying(r), r.keeps(), p.width-p.indent(r).width(), most)))
	for i := range rows {
		r.index = i
		rows[i] = r
	}
	return rows
}

// opened returns the lines that the selected row gains, in place of its preview.
// A session with nothing to report gains none.
func (s Screen) opened(r Row) []Row {
	if r.Kind == FoldedCardRow || r.Kind == LeftCardRow {
		return nil
	}
	p := measurer(s.Width, s.Now)
	wide := s.Width >= wideFrom
	// A wide screen has the facts in columns, and a panel for the rest if it is high enough.
	if _, column := p.columns(); r.Kind == CountRow || wide && (s.PanelHeight() > 0 || cells(p.saying(r)) <= column) {
		return nil
	}
	most := selectedLines
	if r.State().NeedsUser() {
		most = requestLines
	}
	if s.Height > 0 {
		most = min(most, max(s.Height/4, 1))
	}
	r.selected = true
	rows := p.previewRows(r, most)
	reports := len(rows) > 0 || r.Group != nil || urgent(r.State()) || r.State() == session.Done
	if reports && !wide && s.roomy() {
		r.Kind = factsRow
		for i := range p.factLines(r) {
			r.index = i
			rows = append(rows, r)
		}
	}
	return rows
}

// isSelected reports whether the row at an index is the selected one.
func (s Screen) isSelected(index int) bool {
	return s.Rows[index].ID == s.Cursor && s.Rows[index].Selectable()
}

// SelectedLines returns how many lines the row at an index has beyond its own while it is selected.
func (s Screen) SelectedLines(index int) int {
	if index < 0 || index >= len(s.Rows) {
		return 0
	}
	return len(s.opened(s.Rows[index]))
}

// rowsInSight returns the rows for at most height lines, with those that the selected row gains.
func (s Screen) rowsInSight(height int) []Row {
	rows := make([]Row, 0, max(min(height, len(s.Rows)), 0))
	for i := s.Top; i < len(s.Rows) && len(rows) < height; i++ {
		r := s.Rows[i]
		r.selected = s.isSelected(i)
		var gained []Row
		if r.selected {
			gained = s.opened(r)
		}
		r.wrapped = len(gained) > 0
		rows = append(append(rows, r), gained...)
		for len(gained) > 0 && i+1 < len(s.Rows) && s.Rows[i+1].Kind == previewRow {
			i++
		}
	}
	return slices.Clip(atMost(max(height, 0), rows))
}
