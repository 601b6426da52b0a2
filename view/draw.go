package view

import (
	"slices"
	"time"
)

// As the screen narrows, detail goes in this order.
const (
	modelFrom    = 112 // a wide screen's columns of models and costs
	wideFrom     = 96  // previews and figures have columns
	figuresFrom  = 52  // a child's model
	providerFrom = 32  // a session's provider, and full indents
	groupAgeFrom = 26  // a group's time
)

const (
	gutterCells = 1
	clockCells  = 4
	ageCells    = len("59m ago")
	placeCells  = 8
	modelCells  = 11
	tokenCells  = 6
	// labelBeforeBadge is the room that a long label has before any badge gets some.
	labelBeforeBadge = 20
	// labelBeforeProvider is the room that it keeps even from a provider's name.
	labelBeforeProvider = 10
)

// painter draws one frame.
type painter struct {
	*Theme
	screenWidth int
	// width is what a row has: the screen, less the gutter and the right margin.
	width int
	now   time.Time
}

func (t *Theme) painter(screenWidth int, now time.Time) painter {
	width := screenWidth - gutterCells
	if screenWidth >= providerFrom {
		width-- // The right margin.
	}
	return painter{Theme: t, screenWidth: screenWidth, width: width, now: now}
}

// row draws any row but a blank one.
func (p painter) row(r Row) line {
	var body line
	switch {
	case r.Kind == cardRow, r.Kind == LeftCardRow:
		body = p.card(r.Card)
	case r.Kind == FoldedCardRow:
		body = p.foldedCard(r.Card, r.selected)
	case r.Selectable():
		body = p.selectable(r)
	default:
		indent := p.indent(r)
		body = slices.Concat(indent, p.description(r, p.width-indent.width()))
	}
	if r.Kind != cardRow && r.Card.Stale {
		for i := range body {
			body[i].ink = p.dim
		}
	}
	gutter := blanks(gutterCells)
	if r.selected {
		gutter = span{p.cursor, p.accent}
	}
	return append(line{gutter}, p.cut(body, p.width)...)
}

func (p painter) selectable(r Row) line {
	parts := p.parts(r)
	// Weight, unlike any of the terminal's colours, reads on every background.
	if r.selected {
		parts.label.ink = p.bold
	}
	if p.screenWidth >= wideFrom {
		return p.wide(r, parts)
	}
	return p.narrow(r, parts)
}

func (p painter) indent(r Row) line {
	step := blanks(2)
	if p.screenWidth < providerFrom {
		step = blanks(1)
	}
	var l line
	switch {
	case r.Kind == SessionRow:
		return nil
	case r.Group == nil && r.Agent == nil:
		return line{blanks(2)}
	case r.Kind == GroupRow || r.Group == nil:
		l = slices.Repeat(line{step}, 1+r.depth)
	case r.Agent == nil && r.Kind != CountRow && !r.Open:
		l = line{step, blanks(2)}
	case r.opens != "" && r.Selectable(), r.Kind == headingRow:
		l = line{step, {p.phaseStart, p.dim}, blanks(1)}
	default:
		l = line{step, {p.guide, p.dim}, blanks(1)}
	}
	if r.Agent != nil && !r.Selectable() {
		l = append(l, blanks(2))
	}
	return l
}

// description draws the rows that only describe the ones around them.
func (p painter) description(r Row, width int) line {
	switch r.Kind {
	case phaseLineRow:
		return p.phaseLine(r.Group, width)
	case headingRow:
		return line{untrusted(r.text, p.dim)}
	case failuresRow:
		return p.failures(r.Group, width)
	case noteRow:
		return p.groupNote(r.Group, r.text)
	case branchRow:
		return p.branch(r.Agent, r.Card.TaskConflicts[r.Agent.Branch], width)
	case factsRow:
		return p.factLines(r)[r.index]
	}
	return p.previewLine(r, width, r.most, r.index)
}
