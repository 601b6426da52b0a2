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
		RunE: func(*cobra.Command, []string) error { return a.jump(back) },
	})
	cmd.Flags().BoolVar(&back, "back", false, "return to where the last jump began")
	return cmd
}

// jump moves the asking client, and tells it on its status line what the jump itself does not show.
func (a *app) jump(back bool) error {
	asker := tmux.Here(a.client)
	client, err := asker.Find()
	if err != nil {
		return err
	}
	jumper := attention.Jumper{Visits: a.visits(), Client: client}
	move := a.jumpToNext
	if back {
		move = jumpBack
	}
	message, err := move(jumper)
	if err != nil || message == "" {
		return err
	}
	return asker.Tmux().Say("muster: "+message, client)
}

func (a *app) jumpToNext(jumper attention.Jumper) (message string, err error) {
	b := feed.New(a.store, a.providers).Brief().Once()
	_ = jumper.Expect(b) // At worst a row stays unseen.
	err = jumper.Next(b)
	jumped := err == nil
	message = jumper.Elsewhere(b, jumped)
	if errors.Is(err, attention.ErrNowhere) {
		return cmp.Or(message, "nobody else needs you"), nil
	}
	return message, err
}

func jumpBack(jumper attention.Jumper) (message string, err error) {
	err = jumper.Back()
	if errors.Is(err, attention.ErrNowhere) {
		return "no jump to go back from", nil
	}
	return "", err
}

// bindCommand is what the line in tmux's configuration runs. Its second run is given the keys that the first chose.
func (a *app) bindCommand() *cobra.Command {
	return &cobra.Command{
		Use:    tmux.BindCommand,
		Hidden: true,
		RunE: func(_ *cobra.Command, chosen []string) (err error) {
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
		},
	}
}
