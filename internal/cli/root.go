// Package cli is muster's command tree. It wires the other parts together and holds no rules of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"muster/internal/config"
	"muster/internal/delegate"
	"muster/internal/feed"
	"muster/internal/setup"
	"muster/internal/store"
	"muster/view"
)

// app is what every command starts from.
type app struct {
	config      config.Config
	store       store.Store
	ascii, demo bool
}

func (a *app) theme() *view.Theme { return view.NewTheme(a.ascii) }

// screenFeed is the feed for what a person looks at: it also hints at missing hooks.
func (a *app) screenFeed() *feed.Feed {
	f := feed.New(a.store)
	if s, err := a.setup(); err == nil && !a.demo {
		f.Hints = (&setup.Hinter{Setup: s}).Hints
	}
	return f
}

// Main runs the command line and returns the exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := Root().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "muster:", err)
		return 1
	}
	return 0
}

// Root returns the command tree.
func Root() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:     "muster",
		Version: "dev",
		Short:   "A tmux dashboard for coding agents and their workflows",
		Long: `muster shows which coding agents are working and which need you, by git
worktree, and draws a turn that fanned out into many agents as one group.

With no command it opens the dashboard: a sidebar when narrow, an overview when wide.`,
		Example: `  muster install
  tmux split-window -h -l 40 muster`,
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			// A fault in the settings must not stop an uninstall, or a child's edits.
			if a.store, err = store.Default(); err != nil || cmd.Name() == "uninstall" || cmd.Name() == delegate.ConfineCommand {
				return err
			}
			a.config, err = config.Load()
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return a.dashboard(cmd.Context()) },
	}
	root.SetOut(os.Stdout)
	root.PersistentFlags().BoolVar(&a.ascii, "ascii", false, "draw with ASCII characters only")
	root.AddCommand(a.demoCommand(), a.snapshotCommand(), a.statusCommand(), a.dismissCommand(),
		a.installCommand(), a.uninstallCommand(), a.doctorCommand(), hookCommand(),
		a.mcpCommand(), a.delegateCommand(), a.taskCommand(), a.workflowCommand())
	root.AddCommand(a.internalCommands()...)
	return root
}

// hookCommand is here for the help alone: main runs the hook itself.
func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook claude|codex|opencode",
		Short: "Record the event on stdin; agents run this",
		Long: `Record the event on stdin. It is always silent and exits 0; faults go to
hook.log in the state directory.`,
		Example: `  muster hook claude < event.json`,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("hook takes no flags before it")
		},
	}
}
