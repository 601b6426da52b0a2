package view

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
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
		if card.LastSession != "" {
			_, _ = fmt.Fprintf(table, "  no agent\twork that has not landed\t%s\n", text.Line(card.Path))
		}
		_ = table.Flush() // A strings.Builder cannot fail.
	}
	if len(snapshot.Cards) == 0 {
		out.WriteString(noAgentsSummary(snapshot.Installed))
	}
	for _, notice := range snapshot.Notices {
		fmt.Fprintln(&out, "!", text.Line(notice))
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
	return text.Line(title)
}

func summarizeSession(table *tabwriter.Writer, s *board.Session) {
	write := func(state session.State, name, id string) {
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", state, name, text.Line(id))
	}
	name := clip(string(s.Provider) + " " + s.Title)
	if ending := cmp.Or(s.Note, string(s.Outcome)); s.Outcome != "" || s.Resumable || s.State == session.Queued {
		name += " (" + text.Line(ending) + ")"
	}
	if !s.StandIn {
		write(s.State, name, s.ID+" "+s.Pane)
	}
	for i, depth := range depths(s.Subagents) {
		agent := s.Subagents[i]
		write(agent.State, strings.Repeat("  ", 1+depth)+clip(agent.Label), agent.ID)
	}
	for _, group := range s.Groups {
		tally := board.Count(group.Agents)
		progress := fmt.Sprintf("%d/%d done", tally.Done, tally.Total)
		if tally.Failed > 0 {
			progress += fmt.Sprintf(", %d failed", tally.Failed)
		}
		if tally.Denied > 0 {
			progress += fmt.Sprintf(", %d denied", tally.Denied)
		}
		write(group.Shown(), "  "+clip(group.Name)+" ("+progress+")", group.ID)
	}
}

func clip(content string) string {
	const most = 48
	return ansi.Truncate(text.Line(content), most, "…")
}
