package cli

import (
	"cmp"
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
			jumper := attention.Jumper{Visits: a.visits(), Client: client}
			var news string
			nowhere := "no jump to go back from"
			if back {
				err = jumper.Back()
			} else {
				b := feed.New(a.store, a.providers).Brief().Once()
				_ = jumper.Expect(b) // At worst a row stays bold.
				err = jumper.Next(b)
				news = jumper.Elsewhere(b, err == nil)
				nowhere = "nobody else needs you"
			}
			if errors.Is(err, attention.ErrNowhere) {
				news = cmp.Or(news, nowhere)
			} else if err != nil || news == "" {
				return err
			}
			return asker.Tmux().Say("muster: "+news, client)
		},
	})
	cmd.Flags().BoolVar(&back, "back", false, "return to where the last jump began")
	return cmd
}

// bindCommand is what the line in tmux's configuration runs. Its second run is given the keys that the first chose.
func (a *app) bindCommand() *cobra.Command {
	return &cobra.Command{Use: tmux.BindCommand, Hidden: true, RunE: func(_ *cobra.Command, chosen []string) (err error) {
		here := tmux.Here("").Tmux()
		if len(chosen) == 0 {
			err = here.BindAtLoad(a.binary)
		} else {
			err = here.Rebind(a.binary, chosen[0])
		}
		if err != nil {
			return fmt.Errorf("bind keys: %w", err)
		}
		return nil
	}}
}
