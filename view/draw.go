package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
)

// As the screen narrows, detail goes in this order.
const (
	wideFrom     = 96 // previews and figures have columns
	figuresFrom  = 52 // a child's model and tokens
	providerFrom = 32 // a session's provider, and full indents
	groupAgeFrom = 26 // a group's time
)

const (
	clockCells    = 4
	providerCells = 9
	modelCells    = 14
	tokenCells    = 6
	// labelKeeps is the room that a long label has before any badge gets some.
	labelKeeps = 20
	// labelLeast is the room that it keeps even from a provider's name.
	labelLeast = 10
)

// painter draws rows for one frame. Its width leaves out the gutter and the right margin.
type painter struct {
	*Theme
	screen, width int
	now           time.Time
}

func (t *Theme) painter(width int, now time.Time) painter {
	p := painter{Theme: t, screen: width, width: width - 1, now: now}
	if width >= providerFrom {
		p.width--
	}
	return p
}

// parts is a row taken apart, before it is known how much of it fits.
type parts struct {
	lead  line
	label span
	// suffix follows the label at once; count stands at the right of its column.
	suffix, count   line
	preview         line
	provider, model string
	tokens          int
}

func (p painter) row(r Row, selected bool) line {
	gutter := blanks(1)
	if selected {
		gutter = span{p.cursor, p.accent}
	}
	var body line
	switch r.Kind {
	case blankRow:
	case cardRow:
		body = p.card(r.Card)
	case phaseLineRow, tallyRow, noteRow, headingRow, detailRow:
		indent := p.indent(r)
		body = slices.Concat(indent, p.aside(r, p.width-indent.width()))
	default:
		c := p.parts(r)
		switch unseen := r.Kind == SessionRow && r.Session.Unseen || r.Kind == GroupRow && r.Session.Missed(r.Group.State, r.Group.UpdatedAt); {
		case selected && unseen:
			c.label.ink = p.selected
		case selected:
			c.label.ink = p.accent
		case unseen:
			c.label.ink = p.bold
		}
		if p.screen >= wideFrom {
			body = p.wide(r, c)
		} else {
			body = p.narrow(r, c)
		}
	}
	if r.Kind != blankRow && r.Kind != cardRow && r.Card.Stale {
		for i := range body {
			body[i].ink = p.dim
		}
	}
	return append(line{gutter}, p.cut(body, p.width)...)
}

func (p painter) card(card *board.Card) line {
	const leastRule, leastBranch = 4, 6
	name, branch := line{foreign(card.Name, p.bold)}, line{foreign(card.Branch, p.dim)}
	if card.Host != "" {
		name = append(line{foreign(card.Host+":", p.accent)}, name...)
	}
	if card.Stale {
		branch = line{{"stale", p.yellow}}
		name = p.cut(name, p.width-leastRule-branch.width())
	}
	if room := p.width - name.width() - leastRule; room >= min(leastBranch, branch.width()) && branch.width() > 0 {
		branch = append(line{blanks(1)}, p.cut(branch, room)...)
	} else {
		branch = nil
	}
	rule := strings.Repeat(p.rule, max(p.width-name.width()-branch.width()-1, 0))
	if rule == "" {
		return name
	}
	return slices.Concat(name, line{blanks(1), {rule, p.dim}}, branch)
}

func (p painter) indent(r Row) line {
	step := blanks(2)
	if p.screen < providerFrom {
		step = blanks(1)
	}
	var l line
	switch {
	case r.Kind == SessionRow:
	case r.Group == nil && r.Agent == nil:
		return line{blanks(2)}
	case r.Kind == GroupRow || r.Group == nil:
		l = line{step}
	case r.Kind == noteRow && !r.Open:
		l = line{step, blanks(2)}
	default:
		l = line{step, {p.guide, p.dim}, blanks(1)}
	}
	if r.Kind == detailRow {
		l = append(l, blanks(2))
	}
	return l
}

// OnFold reports whether column x of a row that folds is on its marks, before its label.
func (t *Theme) OnFold(r Row, width, x int) bool {
	return x <= t.painter(width, time.Time{}).parts(r).lead.width()
}

func (p painter) parts(r Row) parts {
	c := parts{lead: append(p.indent(r), p.mark(r.State()), blanks(1)), preview: p.preview(r)}
	if r.Folds() {
		fold := p.closed
		if r.Open {
			fold = p.open
		}
		c.lead = append(c.lead, span{fold, p.dim}, blanks(1))
	}
	switch r.Kind {
	case SessionRow:
		s := r.Session
		c.label, c.model = foreign(cmp.Or(s.Title, string(s.Provider)), ink{}), s.Model
		c.suffix = p.machine(s.Machine)
		if s.State == board.Exited {
			c.label.ink = p.dim
		}
		if s.Title != "" && p.screen >= providerFrom {
			name := foreign(string(s.Provider), p.dim)
			c.lead = append(c.lead, name, blanks(providerColumn(r.Card)+1-cells(name.text)))
		}
	case GroupRow:
		c.label, c.count = foreign(r.Group.Name, ink{}), p.count(r.tally)
		for _, a := range r.Group.Agents {
			c.tokens += a.Tokens
		}
	case CountRow:
		c.label = span{strconv.Itoa(r.tally.Done) + " done", p.dim}
	case AgentRow:
		a := r.Agent
		c.label, c.provider, c.model, c.tokens = foreign(a.Label, ink{}), string(a.Provider), a.Model, a.Tokens
		if a.Attempt > 1 {
			c.suffix = line{blanks(1), {p.retry + strconv.Itoa(a.Attempt), p.yellow}}
		}
		c.suffix = append(c.suffix, p.machine(a.Machine)...)
	}
	return c
}

// machine marks a row whose process is another machine's.
func (p painter) machine(name string) line {
	if name == "" {
		return nil
	}
	return p.cut(line{blanks(1), foreign("@"+name, p.accent)}, p.width/4)
}

// providerColumn lines up the titles of a card's sessions.
func providerColumn(card *board.Card) int {
	width := 0
	for _, s := range card.Sessions {
		width = max(width, cells(foreign(string(s.Provider), ink{}).text))
	}
	return width
}

// preview is what the row's subject is doing or last said.
func (p painter) preview(r Row) line {
	ink := p.dim
	if state := r.State(); state.NeedsUser() || state == board.Failed {
		ink = p.mark(state).ink
	}
	switch a := r.Agent; {
	case r.Kind == CountRow:
		return nil
	case a != nil && a.State == board.Working && !a.UpdatedAt.IsZero() && p.now.Sub(a.UpdatedAt) >= quietAfter:
		quiet := line{{"quiet " + brief(p.now.Sub(a.UpdatedAt)), p.yellow}}
		if a.Preview == "" {
			return quiet
		}
		return append(quiet, span{p.dot, p.dim}, foreign(a.Preview, ink))
	case a != nil && a.State == board.Working && a.Preview == "":
		return line{{"thinking" + strings.Replace(p.ellipsis, "~", "...", 1), ink}}
	case a != nil:
		return line{foreign(a.Preview, ink)}
	case r.Group != nil && !r.Open && r.Group.Note != "":
		return line{foreign(r.Group.Note, ink)}
	case r.Group != nil:
		_, room := p.columns()
		return p.tally(r.tally, room)
	case r.Session.State == board.Exited:
		return line{{"exited", ink}}
	}
	return line{foreign(r.Session.Preview, ink)}
}

// aside draws the rows that only describe the ones around them.
func (p painter) aside(r Row, width int) line {
	switch r.Kind {
	case phaseLineRow:
		return p.phaseLine(r.Group, width)
	case tallyRow:
		return p.tally(r.tally, width)
	case noteRow:
		if state := r.Group.State; state == board.Waiting || state == board.Failed && r.Group.Note != "" {
			return line{foreign(r.text, p.mark(state).ink)}
		}
		return line{foreign(r.text, p.dim)}
	case headingRow:
		return p.heading(r)
	}
	return p.preview(r)
}
