package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/attention"
	"muster/internal/feed"
	"muster/internal/tmux"
)

func (a *app) nextCommand() *cobra.Command {
	var back bool
	cmd := a.clientFlag(&cobra.Command{
		Use:   "next",
		Short: "Jump to whoever needs you",
		Long:  "Jump to the agent that has waited longest for you, or else to one that finished unseen. Run it again for the next.",
		Example: `  muster next
  muster next --back`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			asker := tmux.Here(a.client)
			client, err := asker.Find()
			if err != nil {
				return err
			}
			jumper, nowhere := attention.Jumper{Visits: a.visits(), Client: client}, "no jump to go back from"
			if back {
				err = jumper.Back()
			} else {
				b := feed.New(a.store).Brief().Once()
				_ = jumper.Expect(b) // At worst a row stays bold.
				err, nowhere = jumper.Next(b), "nobody else needs you"
			}
			if errors.Is(err, attention.ErrNowhere) {
				return asker.Tmux().Say("muster: "+nowhere, client)
			}
			return err
		},
	})
	cmd.Flags().BoolVar(&back, "back", false, "return to where the last jump began")
	return cmd
}

// bindCommand is what the line in tmux's configuration runs.
func (a *app) bindCommand() *cobra.Command {
	return &cobra.Command{Use: tmux.BindCommand, Hidden: true, RunE: func(*cobra.Command, []string) error {
		if _, err := tmux.Here("").Tmux().Bind(a.binary); err != nil {
			return fmt.Errorf("bind keys: %w", err)
		}
		return nil
	}}
}
