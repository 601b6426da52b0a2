package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"muster/hookrecv"
	"muster/internal/attention"
	"muster/internal/feed"
	"muster/internal/tmux"
	"muster/view"
)

func (a *app) alerter() attention.Alerter {
	return attention.Alerter{Store: a.store, Config: a.config.Alerts}
}

// marker takes no notice of --ascii, since every muster must use the same marks.
func (a *app) marker() attention.Marker {
	return attention.Marker{Visits: a.visits(), Mark: view.NewTheme(a.config.ASCII).Mark}
}

// announceCommand is what a hook or a supervisor starts. Like a hook, it keeps its faults for the log.
func (a *app) announceCommand() *cobra.Command {
	return internal(hookrecv.AnnounceCommand, func(cmd *cobra.Command, id string) error {
		announcer := attention.Announcer{Feed: feed.New(a.store, a.providers), Alerter: a.alerter(), Marker: a.marker()}
		if err := announcer.Announce(cmd.Context(), id); err != nil && !errors.Is(err, tmux.ErrNoServer) {
			a.store.LogFault(fmt.Errorf("alert: %w", err))
		}
		return nil
	})
}
