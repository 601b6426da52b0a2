package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/store"
	"muster/internal/tmux"
)

const sidebarLockWait = 10 * time.Second

func (a *app) clientFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.client, "client", "", "the tmux client that asks, as #{client_name} (default: the one looking at this pane)")
	return cmd
}

// screenArgs passes this command's view of things on to a dashboard that tmux will start.
func (a *app) screenArgs() []string {
	var args []string
	if a.ascii {
		args = append(args, "--ascii")
	}
	for _, host := range a.remotes {
		args = append(args, "--remote", host)
	}
	return args
}

// withSidebar lets one process at a time change the sidebar.
func (a *app) withSidebar(change func() error) error {
	unlock, err := a.store.Lock(store.SidebarLock, sidebarLockWait)
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}

func (a *app) sidebarCommand() *cobra.Command {
	var side string
	var width int
	cmd := a.remoteFlag(a.clientFlag(&cobra.Command{
		Use:     "sidebar",
		Short:   "Open or close a side pane that follows you from window to window",
		Example: "  muster sidebar --side left --width 32",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			c := a.config.Sidebar
			c.Side, c.Width = cmp.Or(side, c.Side), cmp.Or(width, c.Width)
			_, badHost := a.hosts(true)
			if err := errors.Join(badHost, c.Validate()); err != nil {
				return err
			}
			return a.withSidebar(func() error {
				return tmux.ToggleSidebar(tmux.Here(a.client), tmux.Sidebar{Width: c.Width, Left: c.Side == "left", Muster: a.binary, Args: a.screenArgs()})
			})
		},
	}))
	cmd.Flags().StringVar(&side, "side", "", "left or right (default: the setting, or right)")
	cmd.Flags().IntVar(&width, "width", 0, "width in columns (default: the setting, or 40)")
	return cmd
}

func (a *app) popupCommand() *cobra.Command {
	return a.remoteFlag(a.clientFlag(&cobra.Command{
		Use:     "popup",
		Short:   "Open the overview in a tmux popup, which closes on a jump",
		Example: "  muster popup",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			asker := tmux.Here(a.client)
			client, err := asker.Find()
			if _, badHost := a.hosts(true); err != nil || badHost != nil {
				return errors.Join(err, badHost)
			}
			return asker.Tmux().Popup(cmd.Context(), client, append([]string{a.binary, "--popup", client.Name}, a.screenArgs()...)...)
		},
	}))
}

// tmuxCommands are the ones that tmux runs for muster.
func (a *app) tmuxCommands() []*cobra.Command {
	here := tmux.Here("").Tmux()
	return []*cobra.Command{
		internal(tmux.FollowCommand, func(_ *cobra.Command, window string) error {
			return a.withSidebar(func() error { return here.FollowSidebar(window) })
		}),
		internal(tmux.VisitedCommand, func(*cobra.Command, string) error { return a.visits().Arrived(here) }),
		a.bindCommand(),
	}
}
