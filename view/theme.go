package view

import (
	"strings"

	"charm.land/lipgloss/v2"

	"muster/internal/board"
)

// Theme is a set of glyphs and inks. Its colours are the terminal's own, so it
// suits dark and light backgrounds alike.
type Theme struct {
	glyphs
	ascii bool

	dim, bold, accent, selected ink
	red, green, yellow, magenta ink
	current                     ink
}

type glyphs struct {
	open, closed, arrow, ellipsis, rule, guide, cursor, retry, dot, up, down string
}

// NewTheme returns the theme, drawn in ASCII if asked.
func NewTheme(ascii bool) *Theme {
	style := lipgloss.NewStyle()
	t := &Theme{
		ascii: ascii, glyphs: glyphs{"▾", "▸", " → ", "…", "─", "│", "▌", "↻", " · ", "↑", "↓"},
		dim: inkOf(style.Faint(true)), bold: inkOf(style.Bold(true)),
		accent: inkOf(style.Foreground(lipgloss.Cyan)), selected: inkOf(style.Foreground(lipgloss.Cyan).Bold(true)),
		red: inkOf(style.Foreground(lipgloss.Red)), green: inkOf(style.Foreground(lipgloss.Green)),
		yellow: inkOf(style.Foreground(lipgloss.Yellow)), magenta: inkOf(style.Foreground(lipgloss.Magenta)),
		current: inkOf(style.Foreground(lipgloss.Yellow).Bold(true)),
	}
	if ascii {
		t.glyphs = glyphs{"v", ">", " > ", "~", "-", "|", ">", "r", ", ", "^", "v"}
	}
	return t
}

// Mark returns the glyph of a state. Marks differ by shape, so that colour is never needed.
func (t *Theme) Mark(state board.State) string { return t.mark(state).text }

func (t *Theme) mark(state board.State) span {
	pick := func(unicode, ascii string, ink ink) span {
		if t.ascii {
			return span{ascii, ink}
		}
		return span{unicode, ink}
	}
	switch state {
	case board.Blocked:
		return pick("◆", "#", t.magenta)
	case board.Waiting:
		return pick("?", "?", t.magenta)
	case board.Working:
		return pick("●", "*", t.yellow)
	case board.Queued:
		return pick("○", "o", t.dim)
	case board.Failed:
		return pick("✗", "x", t.red)
	case board.Stopped:
		return pick("■", "=", t.dim)
	case board.Done:
		return pick("✓", "+", t.green)
	case board.Idle, board.Exited:
		return pick("·", ".", t.dim)
	}
	return pick("!", "!", t.dim)
}

// ink is a style reduced to the codes around its text: Style.Render for every
// span would be most of the cost of a frame.
type ink struct{ on, off string }

func inkOf(style lipgloss.Style) ink {
	on, off, _ := strings.Cut(style.Render("_"), "_")
	return ink{on, off}
}
