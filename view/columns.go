package view

import (
	"cmp"
	"slices"
)

// nameColumn returns the row's left part in exactly width cells. Only the label is cut.
func (p painter) nameColumn(r Row, parts rowParts, width int) line {
	room := width - parts.prefix.width() - parts.suffix.width() - parts.count.width()
	label := parts.label
	if cells(label.text) > room {
		label.text = p.distinct(label.text, r.siblings(), room)
	}
	// A phase's first row names it, where the label leaves room.
	tag := line{blanks(columnGap), untrusted(r.opens, p.dim)}
	if p.screenWidth < wideFrom {
		tag = append(tag, blanks(1))
	}
	if r.opens != "" && cells(label.text)+tag.width() <= room {
		parts.count = tag
	}
	return p.spread(slices.Concat(parts.prefix, p.cut(line{label}, room), parts.suffix), parts.count, width)
}

func (p painter) narrow(r Row, parts rowParts) line {
	clock := r.clock(p.now)
	// An agent's silence is in its preview, and so is the selected session's.
	if silence := r.silence(p.now); silence > 0 && r.Kind == SessionRow && !r.selected {
		clock = "quiet " + shortDuration(silence)
	}
	right := padLeft(span{clock, p.dim}, max(clockCells, len(clock)+1))
	switch {
	case r.Kind == GroupRow && p.screenWidth < groupAgeFrom, r.Kind == CountRow && p.screenWidth < providerFrom:
		right = nil
	case r.Kind == GroupRow && p.screenWidth >= providerFrom:
		right = append(line{blanks(1)}, right...)
	case r.Kind == AgentRow:
		room := p.width - parts.prefix.width() - parts.suffix.width() - right.width()
		right = append(p.badge(r, parts, room), right...)
	}
	right = append(p.unseenMark(r), right...)
	return append(p.nameColumn(r, parts, p.width-right.width()), right...)
}

// unseenMark marks a result that the user has yet to look at.
func (p painter) unseenMark(r Row) line {
	if !r.Unseen() {
		return nil
	}
	return line{blanks(1), {p.unseen, p.accent}}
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
	return firstThatFits(room-min(labelWidth, labelBeforeBadge), withModel, shortest)
}

// columnGap is the space between the wide screen's columns.
const columnGap = 2

// tableRow is what stands in each of the wide screen's columns.
type tableRow struct {
	name, preview                              line
	place, model, context, tokens, cost, clock span
}

// columns returns the widths of the wide screen's first two columns.
func (p painter) columns() (name, preview int) {
	const leastName, mostName = 36, 56
	name = min(max(p.width*3/10, leastName), mostName)
	return name, p.width - name - 2*columnGap - placeCells - p.figureColumns(tableRow{}).width()
}

func (p painter) wide(r Row, parts rowParts) line {
	nameWidth, previewWidth := p.columns()
	context, usage := r.figures()
	// A task is told apart by its provider, and a session is found by its window.
	var place string
	switch {
	case r.Kind == SessionRow:
		place = cmp.Or(r.Session.Seat.Name, r.Session.Seat.Window)
	case r.IsTask():
		place = parts.provider
	}
	parts.count = slices.Concat(parts.count, p.unseenMark(r))
	if place == "" {
		previewWidth += columnGap + placeCells - 1
	}
	var preview line
	if !r.wrapped && !p.outgrowsColumn(r) {
		preview = p.preview(r, previewWidth)
	}
	return p.table(tableRow{
		name:    p.nameColumn(r, parts, nameWidth),
		preview: preview,
		place:   untrusted(place, p.dim),
		model:   untrusted(p.shortModel(parts.model), p.dim),
		context: span{shortCount(context.Tokens), p.context(context).ink},
		tokens:  span{shortCount(usage.Tokens), p.dim},
		cost:    span{money(usage), p.dim},
		clock:   span{r.clock(p.now), p.dim},
	})
}

// outgrowsColumn reports whether a row has a request too long for its column, which then stands under the row.
func (p painter) outgrowsColumn(r Row) bool {
	_, width := p.columns()
	return r.State().NeedsUser() && cells(r.said()) > width
}

func (p painter) columnTitles() line {
	title := func(text string) span { return span{text, p.dim} }
	return append(line{blanks(gutterCells)}, p.table(tableRow{
		preview: line{title("activity")}, place: title("runs in"), model: title("model"),
		context: title("context"), tokens: title("tokens"), cost: title("cost"), clock: title("time"),
	})...)
}

func (p painter) table(row tableRow) line {
	nameWidth, previewWidth := p.columns()
	// A preview runs on into the next column where that is empty.
	activity := row.preview
	if row.place.text != "" {
		activity = slices.Concat(p.fill(activity, previewWidth+columnGap), line{row.place})
	}
	activity = p.fill(activity, previewWidth+columnGap+placeCells)
	return slices.Concat(p.fill(row.name, nameWidth), line{blanks(columnGap)}, activity, p.figureColumns(row))
}

// figureColumns returns the columns from the model on.
func (p painter) figureColumns(row tableRow) line {
	var model, cost line
	if p.screenWidth >= modelFrom {
		model = append(line{blanks(1)}, p.fill(line{row.model}, modelCells)...)
		cost = padLeft(row.cost, 1+tokenCells)
	}
	return slices.Concat(model, padLeft(row.context, len("context")), padLeft(row.tokens, 1+tokenCells), cost,
		padLeft(row.clock, 1+ageCells))
}
