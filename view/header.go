package view

import (
	"slices"
	"strconv"

	"muster/internal/board"
	"muster/internal/session"
)

// header is the title and the counts of sessions. As room runs out the counts lose their words, and then the title goes.
func (p painter) header(snapshot board.Snapshot) line {
	if snapshot.Past {
		return line{blanks(gutterCells), {"muster", p.boldAccent}, {" history", p.bold}}
	}
	tally := headcount(snapshot)
	withWords := func(blocked, working, failed, done string) line {
		return slices.Concat(
			p.headerCount(session.Blocked, tally.Blocked, blocked),
			p.headerCount(session.Working, tally.Working, working),
			p.headerCount(session.Failed, tally.Failed, failed),
			p.headerCount(session.Done, tally.Done, done))
	}
	needs := " need you"
	if tally.Blocked == 1 {
		needs = " needs you"
	}
	width := p.width + gutterCells
	title := line{blanks(gutterCells), {"muster", p.boldAccent}}
	room := width - title.width()
	counts := firstThatFits(room, withWords(needs, " working", " failed", " unseen"),
		withWords(needs, "", "", " unseen"), withWords(needs, "", "", ""), withWords("", "", "", ""))
	if counts.width() > room {
		title = nil
		counts = counts[min(1, len(counts)):]
	}
	return p.spread(title, counts, width)
}

func (p painter) headerCount(state session.State, count int, words string) line {
	if count == 0 {
		return nil
	}
	mark := p.mark(state)
	text := span{" " + strconv.Itoa(count) + words, mark.ink}
	if state == session.Working {
		// Yellow words are hard to read on a light background.
		text.ink = p.normal
	}
	return line{blanks(2), mark, text}
}

// headcount counts the sessions that need the user or work, and those that have failed or finished unseen.
func headcount(snapshot board.Snapshot) board.Tally {
	var tally board.Tally
	for card, s := range snapshot.Sessions() {
		state, _ := s.Standing()
		if !card.Stale && (state.Live() || s.Unseen) {
			tally.Add(state)
		}
		if !card.Stale && !state.Live() && s.LeftWork() {
			tally.Add(session.Working)
		}
	}
	return tally
}
