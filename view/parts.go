package view

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"time"

	"muster/internal/board"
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
	preview         line
	provider, model string
	tokens          int
}

// OnFoldMark reports whether column x of a row that folds is on its marks, before its label.
func (t *Theme) OnFoldMark(r Row, screenWidth, x int) bool {
	prefix := t.painter(screenWidth, time.Time{}).prefix(r)
	return x < gutterCells+prefix.width()
}

func (p painter) parts(r Row) rowParts {
	parts := rowParts{prefix: p.prefix(r), preview: p.preview(r)}
	switch r.Kind {
	case SessionRow:
		session := r.Session
		parts.label = plain(harmless(cmp.Or(session.Title, string(session.Provider))))
		parts.suffix = append(p.machine(session.Machine), p.note(session.Note)...)
		parts.model = session.Model
		if session.State == board.Exited {
			parts.label.ink = p.dim
		}
		if session.Title != "" && p.screenWidth >= providerFrom {
			name := untrusted(string(session.Provider), p.dim)
			parts.prefix = append(parts.prefix, name, blanks(providerColumn(r.Card)+1-cells(name.text)))
		}
	case GroupRow:
		parts.label = plain(harmless(r.Group.Name))
		parts.count = p.count(r.tally)
		for _, agent := range r.Group.Agents {
			parts.tokens += agent.Tokens
		}
		parts.tokens = cmp.Or(r.Group.Usage.Tokens, parts.tokens)
	case CountRow:
		parts.label = span{strconv.Itoa(r.tally.Done) + " done", p.dim}
	case AgentRow:
		agent := r.Agent
		parts.label = plain(harmless(agent.Label))
		parts.provider = string(agent.Provider)
		parts.model = agent.Model
		parts.tokens = agent.Tokens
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
	if agent.Denied > 0 {
		l = append(l, blanks(1), span{p.denied, p.yellow})
	}
	return l
}

// branch is a task's branch and its changed lines, in width cells. The branch loses its folders first, and the counts stay.
func (p painter) branch(agent *board.Agent, width int) line {
	var counts line
	if agent.Insertions > 0 || agent.Deletions > 0 {
		counts = line{blanks(1), {"+" + strconv.Itoa(agent.Insertions), p.green}, blanks(1), {"-" + strconv.Itoa(agent.Deletions), p.red}}
	}
	room := width - counts.width()
	whole := line{untrusted(agent.Branch, p.dim)}
	last := line{untrusted(p.ellipsis+"/"+path.Base(agent.Branch), p.dim)}
	return slices.Concat(firstThatFits(room, whole, p.cut(last, room)), counts)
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
func (p painter) note(text string) line {
	if text == "" {
		return nil
	}
	return p.cut(line{blanks(1), untrusted(text, p.dim)}, p.width/2)
}

// providerColumn returns the width that lines up the titles of a card's sessions.
func providerColumn(card *board.Card) int {
	width := 0
	for _, session := range card.Sessions {
		width = max(width, cells(harmless(string(session.Provider))))
	}
	return width
}

// preview is what the row's subject is doing or last said.
func (p painter) preview(r Row) line {
	ink := p.dim
	if urgent(r.State()) {
		ink = p.mark(r.State()).ink
	}
	switch {
	case r.Kind == CountRow:
		return nil
	case r.Agent != nil:
		return p.agentPreview(r.Agent, ink)
	case r.Group != nil && !r.Open && r.Group.Note != "":
		return line{untrusted(r.Group.Note, ink)}
	case r.Group != nil:
		_, room := p.columns()
		return p.tally(r.tally, room)
	case r.Session.State == board.Exited:
		return line{{"exited", ink}}
	}
	return line{untrusted(r.Session.Preview, ink)}
}

func (p painter) agentPreview(agent *board.Agent, ink ink) line {
	preview := untrusted(agent.Preview, ink)
	if agent.State != board.Working {
		return line{preview}
	}
	// A pause explains the silence until its end.
	silence := p.now.Sub(board.Latest(agent.UpdatedAt, agent.Pause.Until))
	if !agent.UpdatedAt.IsZero() && silence >= quietAfter {
		quiet := span{"quiet " + shortDuration(silence), p.yellow}
		if agent.Preview == "" {
			return line{quiet}
		}
		return line{quiet, {p.dot, p.dim}, preview}
	}
	if agent.Preview == "" {
		return line{{p.pick("thinking…", "thinking..."), ink}}
	}
	return line{preview}
}
