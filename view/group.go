package view

import (
	"slices"
	"strconv"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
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
		l = append(l, span{p.Mark(session.Failed) + strconv.Itoa(t.Failed), p.red}, blanks(1))
	}
	return append(l, plain(doneOfStarted(t)))
}

func doneOfStarted(t board.Tally) string { return strconv.Itoa(t.Done) + "/" + strconv.Itoa(t.Total) }

// groupPreview is a group's activity on a wide screen. An open one's lines say the rest.
func (p painter) groupPreview(r Row, width int) line {
	switch {
	case !r.Open && r.Group.Note != "":
		return p.groupNote(r.Group, r.Group.Note)
	case !r.Open && r.tally.Failed > 0:
		return p.failures(r.Group, width)
	case r.tally.Total == 0:
		return line{{"no agents", p.dim}}
	case !r.Open && len(r.Group.Phases) > 0:
		return p.phaseLine(r.Group, width)
	}
	return line{{text.Plural(r.tally.Total, "agent"), p.dim}}
}

func (p painter) groupNote(group *board.Group, text string) line {
	if group.State == session.Waiting || group.State == session.Failed && group.Note != "" {
		return line{untrusted(text, p.mark(group.State).ink)}
	}
	return line{untrusted(text, p.dim)}
}

// failures names as many of a group's failed agents as fit, and counts the rest.
func (p painter) failures(group *board.Group, width int) line {
	var failed, labels []string
	for _, agent := range group.Agents {
		labels = append(labels, harmless(agent.Label))
		if agent.State == session.Failed {
			failed = append(failed, labels[len(labels)-1])
		}
	}
	rest := func(named int) line {
		if named == len(failed) {
			return nil
		}
		return line{{" +" + strconv.Itoa(len(failed)-named), p.red}}
	}
	names := line{p.mark(session.Failed), blanks(1)}
	room := width - names.width() - rest(1).width()
	names = append(names, p.cut(line{{p.distinct(failed[0], labels, room), p.red}}, room)...)
	named := 1
	for ; named < len(failed); named++ {
		next := span{", " + failed[named], p.red}
		if names.width()+cells(next.text)+rest(named+1).width() > width {
			break
		}
		names = append(names, next)
	}
	return append(names, rest(named)...)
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

// phaseLine gives each phase its count, and drops those farthest from the current one until it fits.
func (p painter) phaseLine(group *board.Group, width int) line {
	current := currentPhase(group)
	keep := max(current, 0)
	phases := p.phases(group, current)
	// No more than this many fit on either side, even with titles of one letter.
	reach := max(width, 0)/(cells(p.arrow)+1) + 1
	from := max(keep-reach, 0)
	to := min(keep+reach+1, len(phases))
	for from < to {
		if l := p.phaseRange(phases, from, to); l.width() <= width {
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
	title, count := phases[keep][:1], phases[keep][1:]
	return slices.Concat(p.cut(title, width-count.width()), count)
}

// phaseRange draws phases[from:to], with an ellipsis for those left out on either side.
func (p painter) phaseRange(phases []line, from, to int) line {
	var l line
	if from > 0 {
		l = line{{p.ellipsis + p.arrow, p.dim}}
	}
	for i := from; i < to; i++ {
		l = append(l, phases[i]...)
		if i+1 < len(phases) {
			l = append(l, span{p.arrow, p.dim})
		}
	}
	if to < len(phases) {
		l = append(l, span{p.ellipsis, p.dim})
	}
	return l
}

// phases returns the title of each phase and, once it has agents, their count.
func (p painter) phases(group *board.Group, current int) []line {
	tallies := make([]board.Tally, len(group.Phases)+1)
	for agents := group.Agents; len(agents) > 0; {
		count := countLeading(agents, agents[0].SharesPhase)
		tally := &tallies[group.PhaseOf(agents[0])+1]
		for _, agent := range agents[:count] {
			tally.Add(agent.State)
		}
		agents = agents[count:]
	}
	phases := make([]line, len(group.Phases))
	for i, phase := range group.Phases {
		tally := tallies[i+1]
		ink := p.dim
		switch {
		case i == current:
			ink = p.bold
		case tally.Failed > 0:
			ink = p.red
		case tally.Total > 0 && tally.Done == tally.Total:
			ink = p.green
		}
		phases[i] = line{untrusted(phase.Title, ink)}
		if tally.Total > 0 {
			phases[i] = append(phases[i], span{" " + doneOfStarted(tally), ink})
		}
	}
	return phases
}
