package cli

import (
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/detail"
	"muster/internal/history"
)

// pipeWidth is the width of `muster show` where there is no terminal to ask.
const pipeWidth = 100

func (a *app) showCommand() *cobra.Command {
	var asJSON, earlier bool
	cmd := a.remoteFlag(&cobra.Command{
		Use:   "show ID",
		Short: "Print all that is known of a session, group, agent or task",
		Long: `Print all that is known of one row: its prompt, tool calls, result or error, and any open request.
ID is any id in "muster status --json". Where agents share one, write PARENT/ID.`,
		Example: `  muster show claude-workflow:wf_1a2b3c4d-5e6
  muster show claude-4711-98213 --json | jq -r .result`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, err := a.findRow(args[0])
			if err != nil {
				return err
			}
			reader := detail.Reader{Store: a.store, Providers: a.providers}
			d := reader.Read(subject)
			if earlier {
				d.Earlier = append([]board.Turn{}, reader.Earlier(subject)...)
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(d)
			}
			width, _, err := term.GetSize(os.Stdout.Fd())
			if err != nil || width < 1 {
				width = pipeWidth
			}
			out := colorprofile.NewWriter(cmd.OutOrStdout(), os.Environ())
			_, err = io.WriteString(out, a.theme().DetailText(d, width, time.Now()))
			return err
		},
	})
	cmd.Flags().BoolVar(&earlier, "earlier", false, "add a session's earlier turns")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	return cmd
}

// findRow returns the row that an id names, on the board or in the history.
func (a *app) findRow(id string) (board.Subject, error) {
	f, err := a.feed(false)
	if err != nil {
		return board.Subject{}, err
	}
	reader := detail.Reader{Store: a.store, Providers: a.providers}
	subject, err := reader.Find(f.Once(), id)
	if err == nil {
		return subject, nil
	}
	if past, found := history.Find(a.launcher().History(), id); found {
		return reader.Find(history.Board([]history.Entry{past}), id)
	}
	return subject, err
}
