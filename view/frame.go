// Package view draws the board, and does no I/O. Rows lays a snapshot out as
// rows, and Theme.Frame draws a Screen: those rows, or a Page in their place,
// between a header and a footer. Summary and Theme.Segment give the board as
// plain text and for tmux's status line.
package view

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
)

// roomyFrom is the least height at which the frame spends lines on spacing and notices.
const roomyFrom = 8

// Screen is all that one frame shows.
type Screen struct {
	// A Height of 0 gives every row its line.
	Width, Height int
	Now           time.Time
	Snapshot      board.Snapshot
	Rows          []Row
	// Cursor is the id of the selected row.
	Cursor string
	// Top is the index of the first row in sight.
	Top int
	// Page, if set, is shown in place of the rows.
	Page *Page
	// Panel, if set, is shown under the rows.
	Panel *Panel

	// The footer shows Message, or else Filter, or else Hints.
	Message string
	// Filter is what the rows were filtered by, and Typing means that keys go into it.
	Filter string
	Typing bool
	Hints  []key.Binding

	// Loading means that the snapshot has yet to be read.
	Loading bool
	// Cache, if set, saves drawing again the rows that have not changed since the last frame.
	Cache *RowCache
}

// Page is the part in sight of a text that scrolls.
type Page struct {
	// Lines are drawn as they are, so any agent's text in them must be harmless already.
	Lines []string
	// Above and Below count the lines out of sight.
	Above, Below int
	// marksAbove and marksBelow are those of the rows out of sight.
	marksAbove, marksBelow marks
}

func (s Screen) roomy() bool { return s.Height == 0 || s.Height >= roomyFrom }

// Frame draws a screen. No line is wider than it, and there are exactly Height.
func (t *Theme) Frame(s Screen) string {
	p := t.painter(s.Width, s.Now)
	_, height := t.Body(s)
	if s.Height == 0 {
		height = math.MaxInt
	}
	body := p.body(s, height)
	footer := slices.Concat(p.panel(s.Panel), p.renderAll(p.notices(s)), p.footer(s))

	lines := []string{p.render(p.header(s.Snapshot))}
	if s.roomy() {
		lines = append(lines, p.render(p.overBody(s, body)))
	}
	lines = append(lines, body.Lines...)
	if s.Height == 0 {
		if len(footer) > 0 {
			lines = slices.Concat(lines, []string{""}, footer)
		}
		return strings.Join(lines, "\n")
	}
	padding := make([]string, height-len(body.Lines))
	lines = append(lines, padding...)
	if s.roomy() {
		lines = append(lines, p.render(p.more(p.down, body.Below, body.marksBelow)))
	}
	lines = append(lines, footer...)
	return strings.Join(lines[:s.Height], "\n")
}

// Body returns the first line of the frame that shows rows or a page, and how many lines do.
func (t *Theme) Body(s Screen) (first, height int) {
	p := t.painter(s.Width, s.Now)
	above := 1
	below := s.Panel.height() + len(p.notices(s)) + p.footerHeight(s)
	if s.roomy() {
		above++
		below++
	}
	return above, max(s.Height-above-below, 0)
}

// RowAt returns the row that a line of the body shows, counting from the top one in sight.
func (s Screen) RowAt(y int) (Row, bool) {
	rows := s.rowsInSight(y + 1)
	if y < 0 || y >= len(rows) {
		return Row{}, false
	}
	return rows[y], true
}

// body draws what lies between the header and the footer, in at most height lines.
func (p painter) body(s Screen, height int) Page {
	switch {
	case s.Page != nil:
		page := Page{Above: s.Page.Above, Below: s.Page.Below}
		for _, text := range s.Page.Lines {
			page.Lines = append(page.Lines, p.fit(text))
		}
		return page.cutTo(height)
	case s.Loading:
		return Page{}
	case len(s.Rows) == 0 && s.Filter != "":
		return Page{Lines: p.renderAll(paragraph("Nothing matches.", p.dim, p.screenWidth))}.cutTo(height)
	case len(s.Rows) == 0 && s.Snapshot.Past:
		return Page{Lines: p.renderAll(paragraph("No session has ended yet.", p.dim, p.screenWidth))}.cutTo(height)
	case len(s.Rows) == 0:
		return Page{Lines: p.renderAll(p.welcome(s.Snapshot.Installed))}.cutTo(height)
	}
	rows := s.rowsInSight(height)
	top := min(s.Top, len(s.Rows))
	above := s.Rows[:top]
	below := afterSelectable(s.Rows[top:], countSelectable(rows))
	return Page{
		Lines: s.Cache.draw(p, rows),
		Above: countSelectable(above), marksAbove: marksOf(above),
		Below: countSelectable(below), marksBelow: marksOf(below),
	}
}

// afterSelectable returns the rows that follow the first count selectable ones.
func afterSelectable(rows []Row, count int) []Row {
	for count > 0 {
		if rows[0].Selectable() {
			count--
		}
		rows = rows[1:]
	}
	return rows
}

// countSelectable counts sessions, groups and agents, and not the lines that describe them.
func countSelectable(rows []Row) int {
	count := 0
	for i := range rows {
		if rows[i].Selectable() {
			count++
		}
	}
	return count
}

func (page Page) cutTo(height int) Page {
	if len(page.Lines) > height {
		page.Below += len(page.Lines) - height
		page.Lines = page.Lines[:height]
	}
	return page
}

// overBody is the line under the header: how much has scrolled away, or else a wide screen's column titles.
func (p painter) overBody(s Screen, body Page) line {
	if body.Above == 0 && p.screenWidth >= wideFrom && len(s.Rows) > 0 && s.Page == nil {
		return p.columnTitles()
	}
	return p.more(p.up, body.Above, body.marksAbove)
}

// more says how many rows, or lines of a page, are out of sight, if any are, and what marks they bear.
func (p painter) more(arrow string, count int, hidden marks) line {
	if count <= 0 {
		return nil
	}
	l := line{blanks(gutterCells), {arrow + " " + strconv.Itoa(count) + " more", p.dim}, blanks(1)}
	return append(l, p.marks(hidden, p.screenWidth-l.width())...)
}

func (p painter) render(l line) string { return p.cut(l, p.screenWidth).String() }

func (p painter) renderAll(lines []line) []string {
	rendered := make([]string, len(lines))
	for i, l := range lines {
		rendered[i] = p.render(l)
	}
	return rendered
}

// fit is render for a line that Lip Gloss has styled, and perhaps padded.
func (p painter) fit(styled string) string {
	return ansi.Truncate(strings.TrimRight(styled, " "), p.screenWidth, p.ellipsis)
}
