package view

import (
	"slices"
	"strconv"

	"muster/internal/board"
)

// header is the title and the counts of sessions. As room runs out the counts lose their words, and then the title goes.
func (p painter) header(snapshot board.Snapshot) line {
	var tally board.Tally
	for card, session := range snapshot.Sessions() {
		if !card.Stale {
			state, _ := session.Standing()
			tally.Add(state)
		}
	}
	withWords := func(blocked, working, failed string) line {
		return slices.Concat(
			p.headerCount(board.Blocked, tally.Blocked, blocked),
			p.headerCount(board.Working, tally.Working, working),
			p.headerCount(board.Failed, tally.Failed, failed))
	}
	needs := " need you"
	if tally.Blocked == 1 {
		needs = " needs you"
	}
	width := p.width + gutterCells
	title := line{blanks(gutterCells), {"muster", p.boldAccent}}
	room := width - title.width()
	counts := firstThatFits(room, withWords(needs, " working", " failed"), withWords(needs, "", ""), withWords("", "", ""))
	if counts.width() > room {
		title = nil
	}
	return p.spread(title, counts, width)
}

func (p painter) headerCount(state board.State, count int, words string) line {
	if count == 0 {
		return nil
	}
	mark := p.mark(state)
	return line{blanks(2), {mark.text + " " + strconv.Itoa(count) + words, mark.ink}}
}
