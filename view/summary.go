package view

import (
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
		fmt.Fprintln(&out, board.Text(strings.TrimPrefix(card.Host+":", ":")+card.Name+" "+bracketed(card.Branch)))
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, s := range card.Sessions {
			_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", s.State, clip(string(s.Provider)+" "+s.Title), board.Text(s.ID+" "+s.Pane))
			for _, a := range s.Subagents {
				_, _ = fmt.Fprintf(table, "  %s\t  %s\t%s\n", a.State, clip(a.Label), board.Text(a.ID))
			}
			for _, w := range s.Groups {
				t := board.Count(w.Agents)
				failures := ""
				if t.Failed > 0 {
					failures = fmt.Sprintf(", %d failed", t.Failed)
				}
				_, _ = fmt.Fprintf(table, "  %s\t  %s (%d/%d done%s)\t%s\n", w.State, clip(w.Name), t.Done, t.Total, failures, board.Text(w.ID))
			}
		}
		_ = table.Flush() // A strings.Builder cannot fail.
	}
	if len(snapshot.Cards) == 0 {
		out.WriteString("No agents. Codex and opencode show up after `muster install`.\n")
	}
	for _, notice := range snapshot.Notices {
		fmt.Fprintln(&out, "!", board.Text(notice))
	}
	return out.String()
}

func bracketed(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}

func clip(text string) string {
	const most = 48
	return ansi.Truncate(board.Text(text), most, "…")
}
