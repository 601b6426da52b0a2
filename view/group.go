package view

import (
	"slices"
	"strconv"

	"muster/internal/board"
)

// count is "3/5": done of started, after the failures.
func (p painter) count(t board.Tally) line {
	if t.Total == 0 {
		return nil
	}
	l := line{blanks(1)}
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
	var words, marks line
	for _, part := range []struct {
		n     int
		state board.State
	}{
		{t.Done, board.Done}, {t.Working, board.Working}, {t.Blocked, board.Blocked},
		{t.Queued, board.Queued}, {t.Failed, board.Failed}, {t.Stopped, board.Stopped},
	} {
		if part.n > 0 {
			n := strconv.Itoa(part.n)
			words = append(words, span{", ", p.dim}, span{n + " " + string(part.state), p.dim})
			marks = append(marks, blanks(2), p.mark(part.state), span{" " + n, p.dim})
		}
	}
	total := line{{plural(t.Total, "agent"), p.dim}}
	if words == nil {
		return total
	}
	return firstThatFits(width,
		slices.Concat(total, line{{": ", p.dim}}, words[1:]), words[1:], slices.Concat(total, marks), marks[1:])
}

func (p painter) heading(r Row) line {
	if r.tally.Live() > 0 {
		return line{foreign(r.text, p.bold)}
	}
	return line{foreign(r.text, p.dim)}
}

// currentPhase returns the index of the phase that a live group is in, or -1:
// that of its newest unfinished agent, or between phases that of its newest.
func currentPhase(w *board.Group) int {
	if !w.State.Live() || len(w.Agents) == 0 {
		return -1
	}
	newest := w.Agents[len(w.Agents)-1]
	for _, a := range slices.Backward(w.Agents) {
		if a.State.Live() {
			newest = a
			break
		}
	}
	return slices.IndexFunc(w.Phases, func(p board.Phase) bool { return p.Title == newest.Phase })
}

// phaseLine drops the phases farthest from the current one until it fits.
func (p painter) phaseLine(w *board.Group, width int) line {
	current := currentPhase(w)
	keep := max(current, 0)
	draw := func(from, to int) line {
		var l line
		if from > 0 {
			l = line{{p.ellipsis + p.arrow, p.dim}}
		}
		for i := from; i < to; i++ {
			title := foreign(w.Phases[i].Title, p.dim)
			if i == current {
				title.ink = p.current
			} else if i < current {
				title.ink = p.green
			}
			if l = append(l, title); i+1 < len(w.Phases) {
				l = append(l, span{p.arrow, p.dim})
			}
		}
		if to < len(w.Phases) {
			l = append(l, span{p.ellipsis, p.dim})
		}
		return l
	}
	// No more than this many fit on either side, even with titles of one letter.
	reach := max(width, 0)/(cells(p.arrow)+1) + 1
	for from, to := max(keep-reach, 0), min(keep+reach+1, len(w.Phases)); from < to; {
		if l := draw(from, to); l.width() <= width {
			return l
		}
		if from < keep && keep-from >= to-1-keep {
			from++
		} else {
			to--
		}
	}
	if current < 0 {
		return line{foreign(w.Phases[0].Title, p.dim)}
	}
	return line{foreign(w.Phases[current].Title, p.current)}
}
