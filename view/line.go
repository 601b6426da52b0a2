package view

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// span is text in one ink. Rows are measured and cut as spans, before they gain any escape codes.
type span struct {
	text string
	ink  ink
}

type line []span

func plain(text string) span { return span{text: text} }

func blanks(n int) span { return plain(strings.Repeat(" ", max(n, 0))) }

// untrusted is a span of text that came from outside muster.
func untrusted(text string, ink ink) span { return span{harmless(text), ink} }

// harmless makes anybody's text one short line whose width terminals agree on.
func harmless(content string) string { return simpleEmoji(text.Line(content)) }

// simpleEmoji keeps only the first picture of a composed emoji. Terminals and
// tmux disagree about the width of the whole, and a row would wrap.
func simpleEmoji(text string) string {
	const joiner, firstTone, lastTone = '\u200d', '\U0001F3FB', '\U0001F3FF'
	isSkinTone := func(r rune) bool { return r >= firstTone && r <= lastTone }
	if !strings.ContainsFunc(text, func(r rune) bool { return r == joiner || isSkinTone(r) }) {
		return text
	}
	var out []rune
	for _, r := range text {
		switch {
		case isSkinTone(r):
			continue
		case len(out) > 0 && out[len(out)-1] == joiner && unicode.IsSymbol(r):
			out = out[:len(out)-1]
		default:
			out = append(out, r)
		}
	}
	return string(out)
}

// cells returns how many columns a text takes.
func cells(text string) int {
	for i := range len(text) {
		if text[i] > unicode.MaxASCII {
			return ansi.StringWidth(text)
		}
	}
	return len(text)
}

func (l line) width() int {
	width := 0
	for _, s := range l {
		width += cells(s.text)
	}
	return width
}

func (l line) String() string {
	var out strings.Builder
	for _, s := range l {
		if s.text != "" {
			out.WriteString(s.ink.on)
			out.WriteString(s.text)
			out.WriteString(s.ink.off)
		}
	}
	return strings.TrimRight(out.String(), " ")
}

// cut shortens a line to at most width cells, on a whole grapheme.
func (t *Theme) cut(l line, width int) line {
	if l.width() <= width {
		return l
	}
	for i, s := range l {
		spanWidth := cells(s.text)
		if spanWidth < width {
			width -= spanWidth
			continue
		}
		if width <= 0 {
			return l[:i]
		}
		s.text = strings.TrimRight(ansi.Truncate(s.text, width-1, ""), " ") + t.ellipsis
		return append(slices.Clip(l[:i]), s)
	}
	return l
}

// fill makes a line exactly width cells wide.
func (t *Theme) fill(l line, width int) line {
	l = t.cut(l, width)
	return append(slices.Clip(l), blanks(width-l.width()))
}

// spread puts right at the right edge, and cuts left to the room that remains.
func (t *Theme) spread(left, right line, width int) line {
	return append(t.fill(left, width-right.width()), right...)
}

func padLeft(s span, width int) line { return line{blanks(width - cells(s.text)), s} }

// firstThatFits returns the first choice of at most width cells, or else the last.
func firstThatFits(width int, choices ...line) line {
	for _, l := range choices {
		if l.width() <= width {
			return l
		}
	}
	return choices[len(choices)-1]
}

// paragraph wraps harmless text, behind the gutter.
func paragraph(text string, ink ink, width int) []line {
	var lines []line
	for _, words := range breakLines(text, max(width-2*gutterCells, 1)) {
		lines = append(lines, line{blanks(gutterCells), {words, ink}})
	}
	return lines
}

// Segment is the board for tmux's status line: who needs the user, who works,
// and who has failed or finished unseen. It holds no agent's text, and brings its own background, since the bar can have any.
func (t *Theme) Segment(snapshot board.Snapshot) string {
	tally := headcount(snapshot)
	counts := []struct {
		count  int
		state  session.State
		colour string
	}{
		{tally.Blocked, session.Blocked, "magenta"},
		{tally.Working, session.Working, "yellow"},
		{tally.Failed, session.Failed, "red"},
		{tally.Done, session.Done, "green"},
	}
	var parts []string
	for _, part := range counts {
		if part.count > 0 {
			mark := strings.ReplaceAll(t.Mark(part.state), "#", "##") // A single # starts a tmux format.
			parts = append(parts, fmt.Sprintf("#[fg=bright%s,bg=black] %s %d #[default]", part.colour, mark, part.count))
		}
	}
	return strings.Join(parts, "")
}
