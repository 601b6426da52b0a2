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

// tmuxEnvironment lets the muster that tmux starts find the same files as this one.
func (a *app) tmuxEnvironment() tmux.Environment {
	var variables []string
	for _, p := range a.providers {
		variables = append(variables, p.Home.Variable)
	}
	return tmux.CurrentEnvironment(variables)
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
	var focus bool
	cmd := a.remoteFlag(a.clientFlag(&cobra.Command{
		Use:     "sidebar",
		Short:   "Open or close a side pane that follows you from window to window",
		Example: "  muster sidebar --side left --width 32",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			place := a.config.Sidebar
			place.Side = cmp.Or(side, place.Side)
			place.Width = cmp.Or(width, place.Width)
			_, hostErr := a.hosts(true)
			if err := errors.Join(hostErr, place.Validate()); err != nil {
				return err
			}
			sidebar := tmux.Sidebar{Width: place.Width, Left: place.Side == "left", Muster: a.binary, Args: a.screenArgs()}
			act := tmux.ToggleSidebar
			if focus {
				act = tmux.FocusSidebar
			}
			return a.withSidebar(func() error { return act(tmux.Here(a.client), a.tmuxEnvironment(), sidebar) })
		},
	}))
	cmd.Flags().BoolVar(&focus, "focus", false, "put the keyboard in the sidebar, opening it if need be, or take it back out")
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
			client, clientErr := asker.Find()
			_, hostErr := a.hosts(true)
			if err := errors.Join(clientErr, hostErr); err != nil {
				return err
			}
			dashboard := append([]string{a.binary, "--popup", client.Name}, a.screenArgs()...)
			return asker.Tmux().Popup(cmd.Context(), client, a.tmuxEnvironment(), dashboard...)
		},
	}))
}

// tmuxCommands are the ones that tmux runs for muster.
func (a *app) tmuxCommands() []*cobra.Command {
	here := tmux.Here("").Tmux()
	return []*cobra.Command{
		internal(tmux.FollowCommand, func(_ *cobra.Command, window string) error {
			return a.withSidebar(func() error { return here.FollowSidebar(a.tmuxEnvironment(), window) })
		}),
		internal(tmux.VisitedCommand, func(*cobra.Command, string) error { return a.visits().Arrived(here) }),
		a.bindCommand(),
	}
}
