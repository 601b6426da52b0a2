package view

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"

	"muster/internal/board"
)

const (
	// roomyFrom is the least height at which the frame spends lines on spacing.
	roomyFrom = 8
	// mostLines bounds a message, a notice, and the number of notices.
	mostLines = 3
)

// Screen is all that one frame shows.
type Screen struct {
	// A Height of 0 gives every row its line.
	Width, Height int
	Now           time.Time
	Snapshot      board.Snapshot
	Rows          []Row
	// Cursor is the id of the selected row, and Top the index of the first in sight.
	Cursor string
	Top    int
	// Message takes the place of Hints, whose last is the last to be dropped.
	Message string
	Hints   []key.Binding
	// Filter is what the rows were filtered by, and Typing means that keys go into it.
	Filter string
	Typing bool
	// Memo, if set, saves drawing again the rows that have not changed since the last frame.
	Memo *Memo
	// Help, if set, is shown in place of the rows.
	Help []key.Binding
}

// Frame draws a screen. No line is wider than it, and there are exactly Height.
func (t *Theme) Frame(s Screen) string {
	p := t.painter(s.Width, s.Now)
	above, below := p.chrome(s)
	height := max(s.Height-len(above)-len(below), 0)
	if s.Height == 0 {
		height = -1
	}
	body, top, rest := p.body(s, height)
	if s.Height >= roomyFrom {
		if top > 0 {
			above[1] = p.more(p.up, top)
		}
		if rest > 0 {
			below[0] = p.more(p.down, rest)
		}
	}
	lines := slices.Concat(p.render(above...), body, make([]string, max(height-len(body), 0)), p.render(below...))
	if s.Height > 0 {
		lines = lines[:s.Height]
	}
	return strings.Join(lines, "\n")
}

func (p painter) render(lines ...line) []string {
	out := make([]string, len(lines))
	for i, l := range lines {
		out[i] = p.cut(l, p.screen).String()
	}
	return out
}

// Body returns the first line of the frame that shows rows, and how many do.
func (t *Theme) Body(s Screen) (first, height int) {
	above, below := t.painter(s.Width, s.Now).chrome(s)
	return len(above), max(s.Height-len(above)-len(below), 0)
}

// Line returns the row that a line of the body shows, counting from the top one in sight.
func (s Screen) Line(y int) (Row, bool) {
	rows := s.inSight(y + 1)
	if y < 0 || y >= len(rows) {
		return Row{}, false
	}
	return rows[y], true
}

// inSight returns the rows for height lines, or for as many as it takes if that is negative.
func (s Screen) inSight(height int) []Row {
	rows := make([]Row, 0, max(height, 0))
	for i := s.Top; i < len(s.Rows) && (height < 0 || len(rows) < height); i++ {
		r := s.Rows[i]
		rows = append(rows, r)
		shown := i+1 < len(s.Rows) && s.Rows[i+1].Kind == detailRow
		if r.ID == s.Cursor && s.Width < wideFrom && !shown && r.hasPreview() && len(rows) != height {
			r.Kind = detailRow
			rows = append(rows, r)
		}
	}
	return rows
}

func (r Row) hasPreview() bool {
	return r.Kind == SessionRow && r.Session.Preview != "" || r.Kind == AgentRow && r.Agent.Preview != ""
}

// body also returns how many lines are out of sight above and below.
func (p painter) body(s Screen, height int) (body []string, above, below int) {
	var lines []line
	switch {
	case s.Help != nil:
		lines = p.help(s.Help)
		above = min(s.Top, len(lines))
		lines = lines[above:]
	case len(s.Rows) == 0 && s.Filter != "":
		lines = paragraph("Nothing matches.", p.dim, p.screen)
	case len(s.Rows) == 0:
		lines = p.empty()
	default:
		rows := s.inSight(height)
		return s.Memo.draw(p, rows, s.Cursor), s.Top, len(s.Rows) - s.Top - len(rows)
	}
	if height >= 0 && len(lines) > height {
		return p.render(lines[:height]...), above, len(lines) - height
	}
	return p.render(lines...), above, 0
}

func (p painter) more(arrow string, n int) line {
	return p.spread(nil, line{{arrow + " " + strconv.Itoa(n) + " more", p.dim}}, p.width+1)
}

// chrome returns the lines above and below the body.
func (p painter) chrome(s Screen) (above, below []line) {
	above = []line{p.header(s.Snapshot)}
	if s.Height == 0 || s.Height >= roomyFrom {
		above, below = append(above, nil), []line{nil}
		if p.screen >= wideFrom && len(s.Rows) > 0 && s.Help == nil {
			above[1] = append(line{blanks(1)}, p.table(nil, line{{"activity", p.dim}}, "provider", "model", "tokens", "time")...)
		}
		for _, notice := range s.Snapshot.Notices[:min(len(s.Snapshot.Notices), mostLines)] {
			below = append(below, p.notice(notice, s.Height)...)
		}
	}
	switch {
	case s.Message != "":
		message := paragraph(foreign(s.Message, ink{}).text, p.accent, p.screen)
		below = append(below, message[:min(len(message), mostLines)]...)
	case s.Typing || s.Filter != "":
		below = append(below, p.filter(s))
	case len(s.Hints) > 0:
		below = append(below, p.hints(s.Hints))
	case len(below) == 1:
		below = nil
	}
	if s.Height >= roomyFrom && below == nil {
		below = []line{nil}
	}
	return above, below
}

func (p painter) header(snapshot board.Snapshot) line {
	var t board.Tally
	for card, s := range snapshot.Sessions() {
		if !card.Stale {
			t.Add(s.State)
		}
	}
	counts := func(needs, working, failed string) (l line) {
		add := func(state board.State, n int, words string) {
			if mark := p.mark(state); n > 0 {
				l = append(l, blanks(2), span{mark.text + " " + strconv.Itoa(n) + words, mark.ink})
			}
		}
		add(board.Blocked, t.Blocked, needs)
		add(board.Working, t.Working, working)
		add(board.Failed, t.Failed, failed)
		return l
	}
	needs := " need you"
	if t.Blocked == 1 {
		needs = " needs you"
	}
	title := line{blanks(1), {"muster", p.selected}}
	right := firstThatFits(p.width+1-title.width(), counts(needs, " working", " failed"), counts(needs, "", ""), counts("", "", ""))
	if title.width()+right.width() > p.width+1 {
		title = nil
	}
	return p.spread(title, right, p.width+1)
}

// notice wraps over as many lines as a screen of that height can spare.
func (p painter) notice(text string, height int) []line {
	lines := paragraph(foreign(text, ink{}).text, p.dim, p.screen-2)
	if height > 0 {
		lines = lines[:min(len(lines), height/roomyFrom, mostLines)]
	}
	mark := span{"!", p.yellow}
	for i, l := range lines {
		lines[i], mark = append(line{blanks(1), mark}, l...), blanks(1)
	}
	return lines
}

func (p painter) filter(s Screen) line {
	l := line{blanks(1), {"/", p.accent}, foreign(s.Filter, ink{})}
	if strings.HasSuffix(s.Filter, " ") {
		l = append(l, blanks(1))
	}
	if s.Typing {
		return append(l, span{"_", p.accent})
	}
	return append(l, span{"  esc clears", p.dim})
}
