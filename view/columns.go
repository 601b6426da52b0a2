package view

import "slices"

// named returns the row's left part in exactly width cells. Only the label is cut.
func (p painter) named(c parts, width int) line {
	label := p.cut(line{c.label}, width-c.lead.width()-c.suffix.width()-c.count.width())
	return p.spread(slices.Concat(c.lead, label, c.suffix), c.count, width)
}

func (p painter) narrow(r Row, c parts) line {
	right := padLeft(span{r.clock(p.now), p.dim}, clockCells)
	switch {
	case r.Kind == GroupRow && p.screen < groupAgeFrom, r.Kind == CountRow:
		right = nil
	case r.Kind == GroupRow && p.screen >= providerFrom:
		right = append(line{blanks(1)}, right...)
	case r.Kind == AgentRow:
		room := p.width - c.lead.width() - c.suffix.width() - clockCells
		right = append(p.badge(r, c, room), right...)
	}
	return append(p.named(c, p.width-right.width()), right...)
}

// badge returns as much about an agent as fits beside its label in room cells.
func (p painter) badge(r Row, c parts, room int) line {
	var model, figures line
	if c.model != "" {
		model = append(line{blanks(1)}, p.cut(line{foreign(shortModel(c.model), p.dim)}, modelCells)...)
	}
	label := cells(c.label.text)
	// Only in a delegated group does the provider tell rows apart.
	var provider, last line
	if r.Agent.Task != "" {
		provider = line{blanks(1), foreign(c.provider, p.dim)}
		last = firstThatFits(room-min(label, labelLeast), provider, nil)
	} else if p.screen < figuresFrom {
		return nil
	}
	both := slices.Concat(provider, model)
	if figures = both; p.screen >= figuresFrom {
		figures = slices.Concat(both, padLeft(span{tokens(c.tokens), p.dim}, tokenCells+1), line{blanks(1)})
	}
	return firstThatFits(room-min(label, labelKeeps), figures, both, last)
}

// columns returns the widths of the wide screen's first two columns.
func (p painter) columns() (name, preview int) {
	const least, most = 36, 56
	name = min(max(p.width/3, least), most)
	return name, p.width - name - 2 - 2 - providerCells - modelCells - tokenCells - clockCells - 2
}

func (p painter) wide(r Row, c parts) line {
	name, _ := p.columns()
	return p.table(p.named(c, name), c.preview, c.provider, shortModel(c.model), tokens(c.tokens), r.clock(p.now))
}

func (p painter) table(name, preview line, provider, model, tokens, clock string) line {
	nameCells, previewCells := p.columns()
	return slices.Concat(
		p.fill(name, nameCells), line{blanks(2)}, p.fill(preview, previewCells), line{blanks(2)},
		p.fill(line{foreign(provider, p.dim)}, providerCells), p.fill(line{foreign(model, p.dim)}, modelCells),
		padLeft(span{tokens, p.dim}, tokenCells), padLeft(span{clock, p.dim}, clockCells+2))
}
