package view

import (
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

// chart is the clock and the columns that a timeline's bars share.
type chart struct {
	start                           time.Time
	length                          time.Duration
	labelCells, barCells, timeCells int
}

// timeline adds one bar for each agent, under its phase.
func (w *sheetWriter) timeline() {
	bars := w.detail.Timeline
	if len(bars) == 0 {
		return
	}
	c := w.chart(bars)
	w.add(nil, w.axis(c))
	for i, phaseBars := range w.barsByPhase() {
		if i > 0 && len(phaseBars) > 0 {
			w.add(w.cut(w.quiet(w.detail.Subject.Group.Phases[i-1].Title), w.width))
		}
		for n, bar := range phaseBars {
			w.link(w.childID(bar.Agent), w.barLine(c, bar, nearLabels(phaseBars, n)))
		}
	}
}

// barsByPhase returns the bars of no phase, and then those of each of the group's phases.
func (w *sheetWriter) barsByPhase() [][]board.Bar {
	group := w.detail.Subject.Group
	if group == nil {
		return [][]board.Bar{w.detail.Timeline}
	}
	places := make(map[string]int, len(group.Agents))
	for _, agent := range group.Agents {
		places[agent.ID] = group.PhaseOf(agent) + 1
	}
	phases := make([][]board.Bar, len(group.Phases)+1)
	for _, bar := range w.detail.Timeline {
		place := places[bar.Agent]
		phases[place] = append(phases[place], bar)
	}
	return phases
}

func (w *sheetWriter) chart(bars []board.Bar) chart {
	var c chart
	var end time.Time
	longestLabel := cells("Timeline") - 2 // The heading stands over the marks and the labels.
	for _, bar := range bars {
		longestLabel = max(longestLabel, cells(harmless(bar.Label)))
		c.timeCells = max(c.timeCells, cells(w.barTime(bar)))
		if bar.StartedAt.IsZero() {
			continue
		}
		if c.start.IsZero() || bar.StartedAt.Before(c.start) {
			c.start = bar.StartedAt
		}
		end = session.Latest(end, bar.StartedAt.Add(w.elapsed(bar.State, bar.StartedAt, bar.EndedAt)))
	}
	c.length = end.Sub(c.start)
	const markAndGaps = 4
	room := w.width - c.timeCells - markAndGaps
	c.labelCells = max(min(longestLabel, room/2), 1)
	c.barCells = max(room-c.labelCells, 1)
	return c
}

// axis is the heading, with the clock's two ends over the bars.
func (w *sheetWriter) axis(c chart) line {
	heading := w.fill(line{{"Timeline", w.bold}}, c.labelCells+3)
	if c.start.IsZero() {
		return heading
	}
	length := w.quiet(exactDuration(c.length))
	rule := strings.Repeat(w.rule, max(c.barCells-length.width()-cells("0  "), 0))
	return append(heading, w.spread(w.quiet("0 "+rule), length, c.barCells)...)
}

func (w *sheetWriter) barTime(bar board.Bar) string {
	if bar.StartedAt.IsZero() || w.detail.Subject.Card.Stale && bar.EndedAt.IsZero() {
		return ""
	}
	took := w.elapsed(bar.State, bar.StartedAt, bar.EndedAt)
	if w.screenWidth < figuresFrom && took >= time.Minute {
		return shortDuration(took)
	}
	return exactDuration(took)
}

func (w *sheetWriter) barLine(c chart, bar board.Bar, siblings []string) line {
	label := w.fill(line{plain(w.distinct(harmless(bar.Label), siblings, c.labelCells))}, c.labelCells)
	took := padLeft(span{w.barTime(bar), w.dim}, c.timeCells+1)
	return slices.Concat(line{w.mark(bar.State), blanks(1)}, label, line{blanks(1)}, w.bar(c, bar), took)
}

// bar draws when an agent worked, on a dotted track. However short the work, it takes a cell.
func (w *sheetWriter) bar(c chart, bar board.Bar) line {
	track := func(length int) span { return span{strings.Repeat(w.pick("·", "."), length), w.dim} }
	if bar.StartedAt.IsZero() {
		return line{track(c.barCells)}
	}
	cellAt := func(offset time.Duration) int {
		return int(float64(offset)/float64(max(c.length, 1))*float64(c.barCells) + 0.5)
	}
	offset := bar.StartedAt.Sub(c.start)
	from := min(max(cellAt(offset), 0), c.barCells-1)
	to := min(max(cellAt(offset+w.elapsed(bar.State, bar.StartedAt, bar.EndedAt)), from+1), c.barCells)
	work := span{strings.Repeat(w.pick("━", "="), to-from), w.mark(bar.State).ink}
	return line{track(from), work, track(c.barCells - to)}
}

// nearLabels returns the labels around a bar's. Comparing each with all would be slow in a group of a thousand.
func nearLabels(bars []board.Bar, index int) []string {
	const reach = 10
	var labels []string
	for _, bar := range bars[max(index-reach, 0):min(index+reach, len(bars))] {
		labels = append(labels, harmless(bar.Label))
	}
	return labels
}
