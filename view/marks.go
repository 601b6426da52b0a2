package view

import (
	"slices"
	"strconv"

	"muster/internal/board"
	"muster/internal/session"
)

// marks counts what the user should know of rows that are out of sight. A session's need is also
// its group's and its agent's, so needs, results and work count once a session, as in the header.
type marks struct{ needs, failed, unseen, working int }

// marksOf counts the marks of rows, and of what is folded into them.
func marksOf(rows []Row) marks {
	var all, ofSession marks
	var session *board.Session
	for i := range rows {
		r := &rows[i]
		if r.Session != session {
			all.add(ofSession)
			session, ofSession = r.Session, marks{}
		}
		switch r.Kind {
		case FoldedCardRow:
			all.add(cardMarks(r.Card))
		case SessionRow, GroupRow, AgentRow:
			if !r.Card.Stale {
				ofSession.note(r)
			}
		}
	}
	all.add(ofSession)
	return all
}

// cardMarks counts the marks of all that a card holds.
func cardMarks(card *board.Card) marks {
	var rows []Row
	for _, session := range card.Sessions {
		rows = append(rows, Row{Kind: SessionRow, Card: card, Session: session})
		for _, agent := range session.Subagents {
			rows = append(rows, Row{Kind: AgentRow, Card: card, Session: session, Agent: agent})
		}
		for _, group := range session.Groups {
			rows = append(rows, Row{Kind: GroupRow, Card: card, Session: session, Group: group, tally: board.Count(group.Agents)})
		}
	}
	return marksOf(rows)
}

// note counts one of a session's rows.
func (m *marks) note(r *Row) {
	state := r.State()
	switch {
	case state.NeedsUser(), r.Kind == SessionRow && r.Session.NeedsUser():
		m.needs = 1
	case state == session.Working:
		m.working = 1
	case state != session.Failed && r.Unseen():
		m.unseen = 1
	}
	switch {
	case r.Kind == GroupRow && r.tally.Failed > 0:
		// An open group's agents have rows of their own.
		if !r.Open {
			m.failed += r.tally.Failed
		}
	case state == session.Failed:
		m.failed++
	}
	if m.needs > 0 {
		m.working = 0
	}
}

func (m *marks) add(other marks) {
	m.needs += other.needs
	m.failed += other.failed
	m.unseen += other.unseen
	m.working += other.working
}

// marks draws as many counts as fit in width cells, the most urgent first.
func (p painter) marks(m marks, width int) line {
	counts := []struct {
		count int
		mark  span
	}{
		{m.needs, p.mark(session.Blocked)}, {m.failed, p.mark(session.Failed)},
		{m.unseen, p.mark(session.Done)}, {m.working, p.mark(session.Working)},
	}
	var l line
	for _, c := range counts {
		if c.count == 0 {
			continue
		}
		longer := slices.Concat(l, line{blanks(1), c.mark, plain(" " + strconv.Itoa(c.count))})
		if longer.width() > width {
			break
		}
		l = longer
	}
	return l
}
