package view

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/lipgloss/v2"

	"muster/internal/board"
	"muster/internal/session"
)

// noAgentsSummary is what `muster status` says of an empty board.
func noAgentsSummary(installed bool) string {
	if installed {
		return "No agents.\n"
	}
	return "No agents. All but Claude Code show up only after `muster install`.\n"
}

// HowToStopRun tells the user where to stop a run, which muster never does.
func HowToStopRun(source board.Source) string {
	if source == "claude" {
		return "Claude runs this workflow. Stop it there, in /workflows."
	}
	return "Its agent runs this workflow. Stop it there."
}

// welcome stands in place of the rows while there are none.
func (p painter) welcome(installed bool) []line {
	say := func(text string, ink ink) []line { return paragraph(text, ink, p.screenWidth) }
	gap := []line{nil}
	advice := say("Press n to start one. One that you start in any pane shows up here too.", p.dim)
	if !installed {
		advice = slices.Concat(
			say("Press n to start one, or start Claude Code in any pane.", p.dim), gap,
			say("For other agents and more detail, run this once:", p.dim), say("muster install", p.accent))
	}
	return slices.Concat(
		say("No agents yet.", p.bold), gap, advice, gap,
		say("To see what to expect:", p.dim), say("muster demo", p.accent))
}

// helpEntry is a key or a mark, and what it means.
type helpEntry struct {
	sign    span
	meaning string
}

// KeyGroup is the keys for one job.
type KeyGroup struct {
	Title string
	Keys  []key.Binding
}

// Help returns the text of the help page for a screen's width: the keys, then the marks, which a wide screen puts beside them.
func (t *Theme) Help(groups []KeyGroup, width int) string {
	const between = 4
	wide := width >= wideFrom
	room := width - 2*gutterCells
	if wide {
		room = (room - between) / 2
	}
	var sections []string
	for _, group := range groups {
		var entries []helpEntry
		for _, binding := range group.Keys {
			entries = append(entries, helpEntry{span{t.keyLabel(binding), t.accent}, binding.Help().Desc})
		}
		sections = append(sections, t.helpSection(group.Title, entries, room))
	}
	keys := strings.Join(sections, "\n\n")
	marks := t.helpSection("Marks on a card", t.cardLegend(), room) + "\n\n" + t.helpSection("Marks on a row", t.rowLegend(), room)
	page := keys + "\n\n" + marks
	if wide {
		page = lipgloss.JoinHorizontal(lipgloss.Top, lipgloss.NewStyle().PaddingRight(between).Render(keys), marks)
	}
	return lipgloss.NewStyle().PaddingLeft(gutterCells).Render(page)
}

// helpSection wraps each meaning beside its sign. Bubbles' full help cannot: it drops a column that is too wide.
func (t *Theme) helpSection(title string, entries []helpEntry, width int) string {
	signWidth := 0
	for _, entry := range entries {
		signWidth = max(signWidth, cells(entry.sign.text)+1)
	}
	lines := []string{t.styles.bold.Render(title)}
	for _, entry := range entries {
		sign := lipgloss.NewStyle().Width(signWidth).Render(line{entry.sign}.String())
		meaning := lipgloss.Wrap(entry.meaning, max(width-signWidth, 1), "")
		lines = append(lines, lipgloss.JoinHorizontal(lipgloss.Top, sign, meaning))
	}
	return strings.Join(lines, "\n")
}

func (t *Theme) rowLegend() []helpEntry {
	return []helpEntry{
		{t.mark(session.Blocked), "needs permission"},
		{t.mark(session.Waiting), "has a question"},
		{t.mark(session.Working), "working"},
		{t.mark(session.Queued), "queued"},
		{t.mark(session.Done), "done"},
		{t.mark(session.Failed), "failed or died"},
		{t.mark(session.Stopped), "stopped"},
		{t.mark(session.Idle), "idle or exited"},
		{t.mark(session.Unknown), "unreadable"},
		{span{t.unseen, t.accent}, "not seen yet"},
		{span{t.here, t.accent}, "you are here"},
		{span{t.retry, t.yellow}, "retried"},
		{span{t.denied, t.yellow}, "denied a tool"},
		{span{"!", t.red}, "after a task: it changed settings"},
		{span{t.closed, t.dim}, "folded"},
	}
}

func (t *Theme) cardLegend() []helpEntry {
	return []helpEntry{
		{plain(t.up + "2"), "commits ahead"},
		{plain(t.down + "1"), "commits behind"},
		{span{"+9", t.green}, "lines added"},
		{span{"-4", t.red}, "lines removed"},
		{plain("*3"), "files uncommitted"},
		{plain("?1"), "files untracked"},
		{span{"#7", t.dim}, "its pull request"},
		{t.mark(session.Failed), "cannot land"},
		{span{"!", t.yellow}, "conflicts with other work"},
	}
}
