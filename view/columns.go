package view

import "slices"

// nameColumn returns the row's left part in exactly width cells. Only the label is cut.
func (p painter) nameColumn(parts rowParts, width int) line {
	label := p.cut(line{parts.label}, width-parts.prefix.width()-parts.suffix.width()-parts.count.width())
	return p.spread(slices.Concat(parts.prefix, label, parts.suffix), parts.count, width)
}

func (p painter) narrow(r Row, parts rowParts) line {
	right := padLeft(span{r.clock(p.now), p.dim}, clockCells)
	switch {
	case r.Kind == GroupRow && p.screenWidth < groupAgeFrom, r.Kind == CountRow:
		right = nil
	case r.Kind == GroupRow && p.screenWidth >= providerFrom:
		right = append(line{blanks(1)}, right...)
	case r.Kind == AgentRow:
		room := p.width - parts.prefix.width() - parts.suffix.width() - clockCells
		right = append(p.badge(r, parts, room), right...)
	}
	return append(p.nameColumn(parts, p.width-right.width()), right...)
}

// badge returns as much about an agent as fits beside its label in room cells.
func (p painter) badge(r Row, parts rowParts, room int) line {
	if !r.IsTask() && p.screenWidth < figuresFrom {
		return nil
	}
	labelWidth := cells(parts.label.text)
	var provider, shortest line
	// Only in a delegated group does the provider tell rows apart.
	if r.IsTask() {
		provider = line{blanks(1), untrusted(parts.provider, p.dim)}
		shortest = firstThatFits(room-min(labelWidth, labelBeforeProvider), provider, nil)
	}
	withModel := provider
	if parts.model != "" {
		model := p.cut(line{untrusted(p.shortModel(parts.model), p.dim)}, modelCells)
		withModel = slices.Concat(provider, line{blanks(1)}, model)
	}
	longest := withModel
	if p.screenWidth >= figuresFrom {
		tokens := padLeft(span{shortCount(parts.tokens), p.dim}, tokenCells+1)
		longest = slices.Concat(withModel, tokens, line{blanks(1)})
	}
	return firstThatFits(room-min(labelWidth, labelBeforeBadge), longest, withModel, shortest)
}

// columnGap is the space between the wide screen's columns.
const columnGap = 2

// columns returns the widths of the wide screen's first two columns.
func (p painter) columns() (name, preview int) {
	const leastName, mostName = 36, 56
	const others = providerCells + modelCells + tokenCells + clockCells + 3*columnGap
	name = min(max(p.width/3, leastName), mostName)
	return name, p.width - name - others
}

// tableRow is what stands in each of the wide screen's columns.
type tableRow struct {
	name, preview                  line
	provider, model, tokens, clock string
}

func (p painter) wide(r Row, parts rowParts) line {
	nameWidth, _ := p.columns()
	return p.table(tableRow{
		name:     p.nameColumn(parts, nameWidth),
		preview:  parts.preview,
		provider: parts.provider,
		model:    p.shortModel(parts.model),
		tokens:   shortCount(parts.tokens),
		clock:    r.clock(p.now),
	})
}

func (p painter) columnTitles() line {
	titles := tableRow{preview: line{{"activity", p.dim}}, provider: "provider", model: "model", tokens: "tokens", clock: "time"}
	return append(line{blanks(gutterCells)}, p.table(titles)...)
}

func (p painter) table(row tableRow) line {
	nameWidth, previewWidth := p.columns()
	gap := line{blanks(columnGap)}
	return slices.Concat(
		p.fill(row.name, nameWidth), gap,
		p.fill(row.preview, previewWidth), gap,
		p.fill(line{untrusted(row.provider, p.dim)}, providerCells),
		p.fill(line{untrusted(row.model, p.dim)}, modelCells),
		padLeft(span{row.tokens, p.dim}, tokenCells),
		padLeft(span{row.clock, p.dim}, columnGap+clockCells))
}
