package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/feed"
	"muster/internal/launch"
	"muster/internal/session"
	"muster/internal/text"
)

func (a *app) resumeCommand() *cobra.Command {
	var all, focus, asJSON bool
	cmd := &cobra.Command{
		Use:   "resume ID...",
		Short: "Bring sessions that have exited back, each in its window",
		Long: `Reopen a session's conversation in its own folder, with no prompt and no more access than it had.
ID is a session's id or its thread, from "muster status" or "muster history".`,
		Example:           "  muster resume --all",
		ValidArgsFunction: a.completePast,
		RunE: func(cmd *cobra.Command, ids []string) error {
			if all == (len(ids) > 0) {
				return errors.New("give either the ids of some sessions, or --all for those that were cut off")
			}
			if all {
				ids = feed.New(a.store, a.providers).Brief().Once().Resumable()
			}
			return a.launching(cmd, asJSON, func(l launch.Launcher) (launch.Report, error) {
				report, err := l.Resume(cmd.Context(), ids, focus)
				if len(ids) == 0 {
					report.Notes = []string{"No session was cut off."}
				}
				return report, err
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "resume every session that was cut off")
	cmd.Flags().BoolVar(&focus, "focus", false, "go to the first one's window")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	return cmd
}

// pastSession is a line of `muster history`.
type pastSession struct {
	ID       string           `json:"id"`
	Provider session.Provider `json:"provider"`
	Thread   string           `json:"thread"`
	Path     string           `json:"path"`
	Title    string           `json:"title"`
	EndedAt  time.Time        `json:"ended_at"`
}

func (a *app) historyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "history [WORD...]",
		Short: "List the sessions of the last 90 days that have ended",
		Long: `List the sessions that have ended and have all the WORDs, newest first. "muster show" and "muster resume" take their ` +
			`ids.`,
		Example: "  muster history csv export",
		RunE: func(cmd *cobra.Command, words []string) error {
			sessions := a.pastSessions(words)
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string][]pastSession{"sessions": sessions})
			}
			if len(sessions) == 0 {
				cmd.Println("No past sessions.")
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, s := range sessions {
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", // Flush reports the failure.
					s.EndedAt.Local().Format("2006-01-02 15:04"), text.Line(s.ID), text.Line(s.Path), text.Gist(s.Title))
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	return cmd
}

func (a *app) pastSessions(words []string) []pastSession {
	sessions := []pastSession{}
	words = strings.Fields(strings.ToLower(strings.Join(words, " ")))
	for _, e := range a.launcher().History() {
		r := e.Record
		all := strings.ToLower(strings.Join([]string{r.ID, r.Thread, r.Dir, r.Title, r.Preview, r.Model, e.Window.Name}, "\n"))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) }) {
			sessions = append(sessions, pastSession{r.ID, r.Provider, r.Thread, r.Dir, r.Title, r.UpdatedAt})
		}
	}
	return sessions
}
