package view

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"

	"muster/internal/board"
)

func (p painter) keys(b key.Binding) string {
	if !p.ascii {
		return b.Help().Key
	}
	return strings.NewReplacer("↵", "enter", "↑", "up", "↓", "down", "←", "left", "→", "right").Replace(b.Help().Key)
}

// hints drops the ones before the last until the rest fit.
func (p painter) hints(bindings []key.Binding) line {
	for bindings = slices.Clone(bindings); ; bindings = slices.Delete(bindings, len(bindings)-2, len(bindings)-1) {
		var l line
		for _, b := range bindings {
			l = append(l, blanks(min(len(l)+1, 2)), plain(p.keys(b)), span{" " + b.Help().Desc, p.dim})
		}
		if l.width() <= p.screen || len(bindings) == 1 {
			return l
		}
	}
}

// HelpLines returns how many lines the help takes.
func (t *Theme) HelpLines(s Screen) int { return len(t.painter(s.Width, s.Now).help(s.Help)) }

func (p painter) help(bindings []key.Binding) []line {
	column := 0
	for _, b := range bindings {
		column = max(column, cells(p.keys(b))+1)
	}
	lines := []line{{blanks(1), {"Keys", p.bold}}}
	for _, b := range bindings {
		keys := line{{p.keys(b), p.accent}}
		for _, words := range paragraph(b.Help().Desc, ink{}, p.screen-column) {
			lines, keys = append(lines, slices.Concat(line{blanks(1)}, p.fill(keys, column-1), words)), nil
		}
	}
	lines = append(lines, nil, line{blanks(1), {"Marks", p.bold}})
	for _, m := range []struct {
		state board.State
		words string
	}{
		{board.Blocked, "needs permission"}, {board.Waiting, "has a question"}, {board.Working, "working"},
		{board.Queued, "queued"}, {board.Done, "done"}, {board.Failed, "failed"}, {board.Stopped, "stopped"},
		{board.Idle, "idle or exited"}, {board.Unknown, "unreadable"},
	} {
		lines = append(lines, line{blanks(1), p.mark(m.state), plain(" " + m.words)})
	}
	return append(lines, line{blanks(1), {p.retry, p.yellow}, plain(" retried")})
}

func (p painter) empty() []line {
	say := func(text string, ink ink) []line { return paragraph(text, ink, p.screen) }
	gap := []line{nil}
	return slices.Concat(
		say("No agents yet.", p.bold), gap,
		say("Start Claude Code in any pane, and it shows up here.", p.dim), gap,
		say("For Codex, opencode and more detail, run this once:", p.dim), say("muster install", p.accent), gap,
		say("To see what to expect:", p.dim), say("muster demo", p.accent))
}
