package view

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
)

// Summary is the board as plain text for people and grep, with the ids that `muster dismiss` takes.
func Summary(snapshot board.Snapshot) string {
	var out strings.Builder
	for _, card := range snapshot.Cards {
		fmt.Fprintln(&out, cardTitle(card))
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, session := range card.Sessions {
			summarizeSession(table, session)
		}
		_ = table.Flush() // A strings.Builder cannot fail.
	}
	if len(snapshot.Cards) == 0 {
		out.WriteString(noAgentsSummary(snapshot.Installed))
	}
	for _, notice := range snapshot.Notices {
		fmt.Fprintln(&out, "!", board.Text(notice))
	}
	return out.String()
}

func cardTitle(card *board.Card) string {
	title := card.Title()
	if card.Host != "" {
		title = card.Host + ":" + title
	}
	if branch := card.TellingBranch(); branch != "" {
		title += " (" + branch + ")"
	}
	return board.Text(title)
}

func summarizeSession(table *tabwriter.Writer, session *board.Session) {
	write := func(state board.State, name, id string) {
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", state, name, board.Text(id))
	}
	name := clip(string(session.Provider) + " " + session.Title)
	if ending := cmp.Or(session.Note, string(session.Outcome)); session.Outcome != "" {
		name += " (" + ending + ")"
	}
	write(session.State, name, session.ID+" "+session.Pane)
	for i, depth := range depths(session.Subagents) {
		agent := session.Subagents[i]
		write(agent.State, strings.Repeat("  ", 1+depth)+clip(agent.Label), agent.ID)
	}
	for _, group := range session.Groups {
		tally := board.Count(group.Agents)
		progress := fmt.Sprintf("%d/%d done", tally.Done, tally.Total)
		if tally.Failed > 0 {
			progress += fmt.Sprintf(", %d failed", tally.Failed)
		}
		if tally.Denied > 0 {
			progress += fmt.Sprintf(", %d denied", tally.Denied)
		}
		write(group.State, "  "+clip(group.Name)+" ("+progress+")", group.ID)
	}
}

func clip(text string) string {
	const most = 48
	return ansi.Truncate(board.Text(text), most, "…")
}
