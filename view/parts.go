package view

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

// rowParts is a selectable row taken apart, before it is known how much of it fits.
type rowParts struct {
	// prefix is the indent and the marks.
	prefix line
	label  span
	// suffix follows the label at once.
	suffix line
	// count stands at the right of the label's column.
	count           line
	provider, model string
}

// OnFoldMark reports whether column x of a row that folds is on its marks, before its label.
func (t *Theme) OnFoldMark(r Row, screenWidth, x int) bool {
	if r.Kind == FoldedCardRow {
		return x <= gutterCells+cells(t.closed)
	}
	prefix := t.painter(screenWidth, time.Time{}).prefix(r)
	return x < gutterCells+prefix.width()
}

func (p painter) parts(r Row) rowParts {
	parts := rowParts{prefix: p.prefix(r)}
	switch r.Kind {
	case SessionRow:
		s := r.Session
		parts.label = plain(harmless(cmp.Or(s.Title, string(s.Provider))))
		parts.suffix = slices.Concat(p.machine(s.Machine), p.note(r), p.hereMark(s))
		parts.model = s.Model
		if r.State() == session.Exited {
			parts.label.ink = p.dim
		}
		if s.Title != "" && p.screenWidth >= providerFrom {
			name := untrusted(string(s.Provider), p.dim)
			parts.prefix = append(parts.prefix, name, blanks(providerColumn(r.Card)+1-cells(name.text)))
		}
	case GroupRow:
		parts.label = plain(harmless(r.Group.Name))
		parts.count = p.count(r.tally)
	case CountRow:
		parts.label = span{strconv.Itoa(r.tally.Done) + " done", p.dim}
		if r.standsFor != "" {
			parts.label = untrusted(r.standsFor, p.dim)
			parts.suffix = line{{" " + doneOfStarted(r.tally), p.dim}}
		}
	case AgentRow:
		agent := r.Agent
		parts.label = plain(harmless(agent.Label))
		parts.provider = string(agent.Provider)
		parts.model = agent.Model
		parts.suffix = append(p.attempt(agent), p.machine(agent.Machine)...)
	}
	return parts
}

// attempt says which attempt a row is, and whether it was denied something.
func (p painter) attempt(agent *board.Agent) line {
	var l line
	switch {
	case agent.Replaced:
		l = line{blanks(1), {"old", p.yellow}}
	case agent.Attempt > 1:
		l = line{blanks(1), {p.retry + strconv.Itoa(agent.Attempt), p.yellow}}
	}
	if agent.Warning != "" {
		l = append(l, blanks(1), span{"!", p.red})
	}
	if agent.Denied > 0 {
		l = append(l, blanks(1), span{p.denied, p.yellow})
	}
	return l
}

// branch is a task's branch and its changed lines, in width cells. The branch loses its folders first, and the counts stay.
func (p painter) branch(agent *board.Agent, conflicts []board.Conflict, width int) line {
	var counts line
	if agent.Insertions > 0 || agent.Deletions > 0 {
		counts = line{blanks(1), {"+" + strconv.Itoa(agent.Insertions), p.green}, blanks(1), {"-" + strconv.Itoa(agent.Deletions), p.red}}
	}
	if len(conflicts) > 0 {
		counts = append(counts, p.conflicts(conflicts, width/2)...)
	} else if verdict := p.check(agent.Check); verdict != nil {
		counts = slices.Concat(counts, line{blanks(1)}, verdict)
	}
	room := width - counts.width()
	whole := line{untrusted(agent.Branch, p.dim)}
	last := line{untrusted(p.ellipsis+"/"+path.Base(agent.Branch), p.dim)}
	return slices.Concat(firstThatFits(room, whole, p.cut(last, room)), counts)
}

// check says how a check has ended, or is nil.
func (p painter) check(state board.CheckState) line {
	switch state {
	case board.CheckPassed:
		return line{{p.Mark(session.Done) + " check", p.green}}
	case board.CheckFailed:
		return line{{p.Mark(session.Failed) + " check", p.red}}
	}
	return nil
}

func (p painter) prefix(r Row) line {
	prefix := append(p.indent(r), p.mark(r.State()), blanks(1))
	if !r.Folds() {
		return prefix
	}
	fold := p.closed
	if r.Open {
		fold = p.open
	}
	return append(prefix, span{fold, p.dim}, blanks(1))
}

// machine marks a row whose process is another machine's.
func (p painter) machine(name string) line {
	if name == "" {
		return nil
	}
	return p.cut(line{blanks(1), untrusted("@"+name, p.accent)}, p.width/4)
}

// note qualifies a session's state. It stands by the title, so that a narrow pane shows it too.
func (p painter) note(r Row) line {
	note := r.Session.Note
	if r.Session.Outcome != "" || r.State() == session.Exited && p.screenWidth < wideFrom && !r.Session.Past {
		note = cmp.Or(note, string(session.Exited))
	}
	if note == "" || r.died() {
		return nil
	}
	return p.cut(line{blanks(1), untrusted(note, p.dim)}, p.width/2)
}

// hereMark marks the session whose pane the user is in.
func (p painter) hereMark(session *board.Session) line {
	switch {
	case !session.Seat.Here:
		return nil
	case p.screenWidth < figuresFrom:
		return line{blanks(1), {p.here, p.accent}}
	}
	return line{blanks(1), {p.here + " here", p.accent}}
}

// providerColumn returns the width that lines up the titles of a card's sessions.
func providerColumn(card *board.Card) int {
	width := 0
	for _, session := range card.Sessions {
		width = max(width, cells(harmless(string(session.Provider))))
	}
	return width
}
