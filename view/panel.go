package view

import (
	"slices"
	"strings"

	"muster/internal/board"
)

// panelFrom is the least height at which the overview has a panel.
const panelFrom = 20

// Panel is the start of the selected row's sheet, shown under the overview's rows.
type Panel struct {
	Subject board.Subject
	Sheet   Sheet
	Height  int
}

// PanelHeight returns how many lines a panel would get: those that the rows leave, and at least a third of the screen.
// It is 0 if there is no room. It does not depend on the cursor, so that moving that never moves the rows.
func (s Screen) PanelHeight() int {
	if s.Width < wideFrom || s.Height < panelFrom {
		return 0
	}
	const aroundRows = 5 // The header, the titles, a spare line, "more" and the footer.
	return max(s.Height-len(s.Rows)-aroundRows-mostLines, s.Height/3)
}

func (panel *Panel) height() int {
	if panel == nil {
		return 0
	}
	return panel.Height
}

// panel draws a panel in exactly its height.
func (p painter) panel(panel *Panel) []string {
	if panel == nil {
		return nil
	}
	title := p.cut(p.subjectTitle(panel.Subject), p.width/2)
	lead := line{blanks(gutterCells), {p.rule + p.rule + " ", p.dim}}
	rule := span{" " + strings.Repeat(p.rule, max(p.width-lead.width()-title.width(), 0)), p.dim}
	lines := make([]string, panel.Height)
	lines[0] = p.render(slices.Concat(lead, title, line{rule}))
	// The lines between sections go first, where not all fit.
	body := panel.Sheet.Lines
	if len(body) >= panel.Height {
		body = slices.DeleteFunc(slices.Clone(atMost(2*panel.Height, body)), func(text string) bool { return text == "" })
	}
	for i, text := range atMost(panel.Height-1, body) {
		lines[1+i] = p.fit(text)
	}
	if len(body) >= panel.Height || len(panel.Sheet.Lines) > 2*panel.Height {
		lines[panel.Height-1] = p.render(line{blanks(gutterCells), {p.ellipsis + " i shows the rest", p.dim}})
	}
	return lines
}
