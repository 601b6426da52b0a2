package view

import (
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/session"
)

// CardID returns the id by which a card is folded, which is also that of its row while it is.
func CardID(card *board.Card) string {
	if card.Host != "" {
		return "card " + card.Host + ":" + card.Title()
	}
	return "card " + card.Path + ":" + card.Name
}

// foldedCard adds a card as one row, which stands for its most urgent session. Folded cards need no line between them.
func (b *builder) foldedCard(card *board.Card) {
	if len(b.rows) > 0 && b.rows[len(b.rows)-1].Kind != FoldedCardRow {
		b.add(Row{}, blankRow)
	}
	callers := board.Snapshot{Cards: []*board.Card{card}}.Callers()
	mostUrgent := slices.Concat(callers, card.Sessions)[0]
	b.add(Row{ID: CardID(card), Card: card, Session: mostUrgent}, FoldedCardRow)
}

// leftCard adds a card without sessions as one row. Such cards need no line between them.
func (b *builder) leftCard(card *board.Card, q query) {
	if len(q.withoutCard(card)) > 0 {
		return
	}
	if len(b.rows) > 0 && b.rows[len(b.rows)-1].Kind != LeftCardRow {
		b.add(Row{}, blankRow)
	}
	b.add(Row{ID: CardID(card), Card: card, Session: &board.Session{ID: card.LastSession, State: session.Exited}}, LeftCardRow)
}

// foldedCard draws a card's name, and the marks of what it holds. The name keeps half of the room.
func (p painter) foldedCard(card *board.Card, selected bool) line {
	const leastRule = 2
	held := p.marks(cardMarks(card), p.width/2)
	switch {
	case card.Stale:
		held = line{blanks(1), {"stale", p.yellow}}
	case held == nil:
		held = line{blanks(1), {p.Mark(session.Idle), p.dim}}
	}
	name := line{{p.closed, p.dim}, blanks(1)}
	if card.Host != "" {
		name = append(name, untrusted(card.Host+":", p.accent))
	}
	room := p.width - held.width()
	for _, part := range p.cardTitle(card.Title(), room-name.width()) {
		if selected {
			part.ink = p.boldAccent
		}
		name = append(name, part)
	}
	if slices.ContainsFunc(card.Sessions, func(s *board.Session) bool { return s.Seat.Here }) {
		name = append(name, blanks(1), span{p.here, p.accent})
	}
	if ruleWidth := room - name.width() - 1; ruleWidth >= leastRule {
		name = append(name, blanks(1), span{strings.Repeat(p.rule, ruleWidth), p.dim})
	}
	return p.spread(name, held, p.width)
}
