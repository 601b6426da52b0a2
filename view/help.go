package view

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/lipgloss/v2"

	"muster/internal/board"
)

// noAgentsSummary is what `muster status` says of an empty board.
const noAgentsSummary = "No agents. Codex and opencode show up after `muster install`.\n"

// HowToStopRun tells the user where to stop a run, which muster never does.
func HowToStopRun(source board.Source) string {
	if source == "claude" {
		return "Claude runs this workflow. Stop it there, in /workflows."
	}
	return "Its agent runs this workflow. Stop it there."
}

// welcome stands in place of the rows while there are none.
func (p painter) welcome() []line {
	say := func(text string, ink ink) []line { return paragraph(text, ink, p.screenWidth) }
	gap := []line{nil}
	return slices.Concat(
		say("No agents yet.", p.bold), gap,
		say("Start Claude Code in any pane, and it shows up here.", p.dim), gap,
		say("For Codex, opencode and more detail, run this once:", p.dim), say("muster install", p.accent), gap,
		say("To see what to expect:", p.dim), say("muster demo", p.accent))
}

// Help returns the text of the help page for a screen's width: the keys, then the marks.
func (t *Theme) Help(bindings []key.Binding, width int) string {
	page := lipgloss.JoinVertical(lipgloss.Left,
		t.styles.bold.Render("Keys"), t.keysHelp(bindings, width-2*gutterCells), "",
		t.styles.bold.Render("Marks"), t.marksHelp())
	return lipgloss.NewStyle().PaddingLeft(gutterCells).Render(page)
}

// keysHelp wraps each description beside its key. Bubbles' full help cannot: it drops a column that is too wide.
func (t *Theme) keysHelp(bindings []key.Binding, width int) string {
	labelWidth := 0
	for _, binding := range bindings {
		labelWidth = max(labelWidth, cells(t.keyLabel(binding))+1)
	}
	var entries []string
	for _, binding := range bindings {
		label := t.styles.accent.Width(labelWidth).Render(t.keyLabel(binding))
		description := lipgloss.Wrap(binding.Help().Desc, max(width-labelWidth, 1), "")
		entries = append(entries, lipgloss.JoinHorizontal(lipgloss.Top, label, description))
	}
	return strings.Join(entries, "\n")
}

func (t *Theme) marksHelp() string {
	meanings := []line{
		{t.mark(board.Blocked), plain(" needs permission")},
		{t.mark(board.Waiting), plain(" has a question")},
		{t.mark(board.Working), plain(" working")},
		{t.mark(board.Queued), plain(" queued")},
		{t.mark(board.Done), plain(" done")},
		{t.mark(board.Failed), plain(" failed")},
		{t.mark(board.Stopped), plain(" stopped")},
		{t.mark(board.Idle), plain(" idle or exited")},
		{t.mark(board.Unknown), plain(" unreadable")},
		{{t.retry, t.yellow}, plain(" retried")},
		{{t.denied, t.yellow}, plain(" denied a tool")},
	}
	var entries []string
	for _, meaning := range meanings {
		entries = append(entries, meaning.String())
	}
	return strings.Join(entries, "\n")
}
