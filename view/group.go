package view

import (
	"slices"
	"strconv"

	"muster/internal/board"
)

// count is "3/5": done of started, after the denials and the failures.
func (p painter) count(t board.Tally) line {
	if t.Total == 0 {
		return nil
	}
	l := line{blanks(1)}
	if t.Denied > 0 {
		l = append(l, span{p.denied + strconv.Itoa(t.Denied), p.yellow}, blanks(1))
	}
	if t.Failed > 0 {
		l = append(l, span{p.Mark(board.Failed) + strconv.Itoa(t.Failed), p.red}, blanks(1))
	}
	return append(l, plain(strconv.Itoa(t.Done)+"/"+strconv.Itoa(t.Total)))
}

// tally says in words, or failing that in marks, how a group's agents stand.
func (p painter) tally(t board.Tally, width int) line {
	if t.Total == 0 {
		return line{{"no agents", p.dim}}
	}
	counts := []struct {
		count int
		state board.State
	}{
		{t.Done, board.Done}, {t.Working, board.Working}, {t.Blocked, board.Blocked},
		{t.Queued, board.Queued}, {t.Failed, board.Failed}, {t.Stopped, board.Stopped},
	}
	// Each of the two starts with a separator, which is dropped where nothing stands before it.
	var words, marks line
	for _, part := range counts {
		if part.count > 0 {
			number := strconv.Itoa(part.count)
			words = append(words, span{", ", p.dim}, span{number + " " + string(part.state), p.dim})
			marks = append(marks, blanks(2), p.mark(part.state), span{" " + number, p.dim})
		}
	}
	total := line{{Plural(t.Total, "agent"), p.dim}}
	if words == nil {
		return total
	}
	totalAndWords := slices.Concat(total, line{{": ", p.dim}}, words[1:])
	totalAndMarks := slices.Concat(total, marks)
	return firstThatFits(width, totalAndWords, words[1:], totalAndMarks, marks[1:])
}

func (p painter) heading(r Row) line {
	if r.tally.Live() > 0 {
		return line{untrusted(r.text, p.bold)}
	}
	return line{untrusted(r.text, p.dim)}
}

// currentPhase returns the index of the phase that a live group is in, or -1:
// that of its newest unfinished agent, or between phases that of its newest.
func currentPhase(group *board.Group) int {
	if !group.State.Live() || len(group.Agents) == 0 {
		return -1
	}
	newest := group.Agents[len(group.Agents)-1]
	for _, a := range slices.Backward(group.Agents) {
		if a.State.Live() {
			newest = a
			break
		}
	}
	return group.PhaseOf(newest)
}

// phaseLine drops the phases farthest from the current one until it fits.
func (p painter) phaseLine(group *board.Group, width int) line {
	current := currentPhase(group)
	keep := max(current, 0)
	// No more than this many fit on either side, even with titles of one letter.
	reach := max(width, 0)/(cells(p.arrow)+1) + 1
	from := max(keep-reach, 0)
	to := min(keep+reach+1, len(group.Phases))
	for from < to {
		if l := p.phaseRange(group.Phases, from, to, current); l.width() <= width {
			return l
		}
		before := keep - from
		after := to - 1 - keep
		if before > 0 && before >= after {
			from++
		} else {
			to--
		}
	}
	return line{p.phaseTitle(group.Phases, keep, current)}
}

// phaseRange draws phases[from:to], with an ellipsis for those left out on either side.
func (p painter) phaseRange(phases []board.Phase, from, to, current int) line {
	var l line
	if from > 0 {
		l = line{{p.ellipsis + p.arrow, p.dim}}
	}
	for i := from; i < to; i++ {
		l = append(l, p.phaseTitle(phases, i, current))
		if i+1 < len(phases) {
			l = append(l, span{p.arrow, p.dim})
		}
	}
	if to < len(phases) {
		l = append(l, span{p.ellipsis, p.dim})
	}
	return l
}

func (p painter) phaseTitle(phases []board.Phase, index, current int) span {
	ink := p.dim
	switch {
	case index == current:
		ink = p.boldYellow
	case index < current:
		ink = p.green
	}
	return untrusted(phases[index].Title, ink)
}
