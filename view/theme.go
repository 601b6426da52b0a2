package view

import (
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/lipgloss/v2"

	"muster/internal/session"
)

// Theme is a set of glyphs and styles. Its colours are the terminal's own, so it
// suits dark and light backgrounds alike.
type Theme struct {
	glyphs
	inks
	// styles are large, and a theme for measuring goes without.
	styles *styles
	ascii  bool
	// modelPrefixes are left off the names of models.
	modelPrefixes []string
}

type glyphs struct {
	open, closed, arrow, ellipsis, rule, guide, cursor, retry, denied, dot, up, down string
	phaseStart, unseen, here                                                         string
}

// styles are for pages, which Lip Gloss lays out.
type styles struct{ dim, bold, accent lipgloss.Style }

// inks are for rows, which are drawn at every change.
type inks struct {
	// normal is the zero ink: the terminal's own text.
	normal, dim, bold, accent, boldAccent ink
	red, green, yellow, magenta           ink
}

// ink is a style reduced to the codes around its text. docs/performance.md says why.
type ink struct{ on, off string }

func inkOf(style lipgloss.Style) ink {
	on, off, _ := strings.Cut(style.Render("_"), "_")
	return ink{on, off}
}

// NewTheme returns the theme, drawn in ASCII if asked. It shortens models' names by the given prefixes.
func NewTheme(ascii bool, modelPrefixes ...string) *Theme {
	base := lipgloss.NewStyle()
	styles := &styles{dim: base.Faint(true), bold: base.Bold(true), accent: base.Foreground(lipgloss.Cyan)}
	return &Theme{
		glyphs: glyphsFor(ascii),
		inks: inks{
			dim:        inkOf(styles.dim),
			bold:       inkOf(styles.bold),
			accent:     inkOf(styles.accent),
			boldAccent: inkOf(styles.accent.Bold(true)),
			red:        inkOf(base.Foreground(lipgloss.Red)),
			green:      inkOf(base.Foreground(lipgloss.Green)),
			yellow:     inkOf(base.Foreground(lipgloss.Yellow)),
			magenta:    inkOf(base.Foreground(lipgloss.Magenta)),
		},
		styles:        styles,
		ascii:         ascii,
		modelPrefixes: modelPrefixes,
	}
}

func glyphsFor(ascii bool) glyphs {
	if ascii {
		return glyphs{
			open: "v", closed: ">", arrow: " > ", ellipsis: "~", rule: "-", guide: "|",
			cursor: ">", retry: "r", denied: "!", dot: ", ", up: "^", down: "v",
			phaseStart: "-", unseen: "new", here: "<",
		}
	}
	return glyphs{
		open: "▾", closed: "▸", arrow: " → ", ellipsis: "…", rule: "─", guide: "│",
		cursor: "▌", retry: "↻", denied: "⊘", dot: " · ", up: "↑", down: "↓",
		phaseStart: "├", unseen: "★", here: "◂",
	}
}

// Mark returns the glyph of a state. Marks differ by shape, so that colour is never needed.
func (t *Theme) Mark(state session.State) string { return t.mark(state).text }

func (t *Theme) mark(state session.State) span {
	switch state {
	case session.Blocked:
		return span{t.pick("◆", "#"), t.magenta}
	case session.Waiting:
		return span{"?", t.magenta}
	case session.Working:
		return span{t.pick("●", "*"), t.yellow}
	case session.Queued:
		return span{t.pick("○", "o"), t.dim}
	case session.Failed:
		return span{t.pick("✗", "x"), t.red}
	case session.Stopped:
		return span{t.pick("■", "="), t.dim}
	case session.Done:
		return span{t.pick("✓", "+"), t.green}
	case session.Idle, session.Exited:
		return span{t.pick("·", "."), t.dim}
	}
	return span{"!", t.dim}
}

func (t *Theme) pick(unicode, ascii string) string {
	if t.ascii {
		return ascii
	}
	return unicode
}

func (t *Theme) keyLabel(binding key.Binding) string {
	label := binding.Help().Key
	if !t.ascii {
		return label
	}
	return strings.NewReplacer("↵", "enter", "↑", "up", "↓", "down", "←", "left", "→", "right").Replace(label)
}
