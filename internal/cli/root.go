// Package cli is muster's command tree. It wires the other parts together and holds no rules of its own.
//
// Main runs a command line. Root returns the tree, from which the man pages are also made.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"muster/hookrecv"
	"muster/internal/attention"
	"muster/internal/config"
	"muster/internal/feed"
	"muster/internal/provider"
	"muster/internal/remote"
	"muster/internal/setup"
	"muster/internal/store"
	"muster/view"
)

// app is what every command starts from.
type app struct {
	providers provider.Set
	store     store.Store
	config    config.Config
	// configFault is the mistake, if any, for which config holds the defaults.
	configFault error
	binary      string

	ascii   bool
	remotes []string
	client  string
}

// Main runs the command line and returns the exit code.
func Main(version string, providers provider.Set) int {
	// Agents wait for the hook on every tool call, and exit code 2 would block
	// the call, so it bypasses the command tree and its errors.
	if args := os.Args[1:]; len(args) > 0 && args[0] == "hook" && !slices.Contains(args, "--help") && !slices.Contains(args, "-h") {
		hookrecv.Hook(providers, args[1:], os.Stdin)
		return 0
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := Root(version, providers).ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "muster:", err)
		if exit, passesOn := errors.AsType[exitCode](err); passesOn {
			return exit.code
		}
		return 1
	}
	return 0
}

// Root returns the command tree.
func Root(version string, providers provider.Set) *cobra.Command {
	a := &app{providers: providers}
	root := a.remoteFlag(&cobra.Command{
		Use:     "muster",
		Version: version,
		Short:   "A tmux dashboard for coding agents and their workflows",
		Long: `muster shows which coding agents are working and which need you, by git
worktree, and draws a turn that fanned out into many agents as one group.

With no command it opens the dashboard: a sidebar when narrow, an overview when wide.`,
		Example: `  muster install
  muster sidebar
  muster --remote buildbox`,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.start,
		RunE:              func(cmd *cobra.Command, _ []string) error { return a.liveDashboard(cmd.Context()) },
	})
	root.SetOut(os.Stdout)
	root.PersistentFlags().BoolVar(&a.ascii, "ascii", false, "draw with ASCII characters only")
	root.Flags().StringVar(&a.client, "popup", "", "the client whose popup this is")
	root.Flags().Lookup("popup").Hidden = true
	addGroup(root, "Watch:",
		a.sidebarCommand(), a.popupCommand(), a.nextCommand(), a.statusCommand(), a.showCommand(),
		a.snapshotCommand(), a.waitCommand(), a.dismissCommand(), a.demoCommand())
	addGroup(root, "Work:",
		a.newCommand(), a.sendCommand(), a.checkCommand(), a.landCommand(), a.removeCommand(), a.resumeCommand(), a.historyCommand())
	addGroup(root, "Set up:", a.installCommand(), a.uninstallCommand(), a.doctorCommand(), a.hookCommand(), a.statusLineCommand())
	addGroup(root, "Delegate:", a.delegateCommand(), a.taskCommand(), a.workflowCommand(), a.mcpCommand())
	root.AddCommand(a.hiddenTaskCommands()...)
	root.AddCommand(a.wakeCommands()...)
	root.AddCommand(a.tmuxCommands()...)
	root.AddCommand(a.announceCommand(), a.askCommand(), a.relayCommand(), a.launchCommand())
	a.addCompletions(root)
	addBuiltInCommands(root)
	return root
}

// addGroup adds commands that the help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// addBuiltInCommands adds cobra's own commands, with an example for each.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	examples := map[string]string{
		"help":                  "muster help sidebar",
		"completion":            "muster completion bash",
		"completion bash":       "source <(muster completion bash)",
		"completion zsh":        `muster completion zsh > "${fpath[1]}/_muster"`,
		"completion fish":       "muster completion fish | source",
		"completion powershell": "muster completion powershell | Out-String | Invoke-Expression",
	}
	for path, example := range examples {
		cmd, _, _ := root.Find(strings.Fields(path))
		cmd.Example = "  " + example
	}
}

// start fills in the app before any command runs.
func (a *app) start(cmd *cobra.Command, _ []string) (err error) {
	a.store, err = store.Default()
	if err != nil {
		return err
	}
	a.binary, err = setup.Binary()
	if err != nil {
		return err
	}
	a.config, a.configFault = config.Load()
	// A mistake in the settings stops only the commands that draw by them.
	drawing := []string{"muster", "muster sidebar", "muster popup", "muster status", "muster snapshot", "muster demo"}
	if slices.Contains(drawing, cmd.CommandPath()) {
		return a.configFault
	}
	return nil
}

func (a *app) theme() *view.Theme {
	return view.NewTheme(a.ascii || a.config.ASCII, a.providers.ModelPrefixes()...)
}

func (a *app) setup() setup.Setup {
	return setup.Setup{Providers: a.providers, Binary: a.binary, Store: a.store}
}

func (a *app) visits() attention.Visits {
	return attention.Visits{Store: a.store, Muster: a.binary, Environment: a.tmuxEnvironment()}
}

func (a *app) remoteFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringArrayVar(&a.remotes, "remote", nil, "also show this ssh `host`'s agents; may be repeated")
	return cmd
}

// hosts returns the remote hosts. Those in the settings count only on a screen:
// `status` is what other hosts ask for, and two could ask each other for ever.
func (a *app) hosts(screen bool) ([]remote.Host, error) {
	names := a.remotes
	if screen {
		names = slices.Concat(a.config.Remotes, names)
	}
	var hosts []remote.Host
	for _, name := range names {
		host, err := remote.ParseHost(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

// feed returns the board's feed. One for a screen also hints at missing hooks.
func (a *app) feed(screen bool) (f *feed.Feed, err error) {
	f = feed.New(a.store, a.providers)
	hinter := &setup.Hinter{Setup: a.setup()}
	f.Installed = hinter.Installed
	if screen {
		f.Hints = hinter.Hints
		f.WithFigures().WithPullRequests(a.config.PullRequests)
	}
	f.Hosts, err = a.hosts(screen)
	return f, err
}

// internal is a command of one argument that muster has run for itself.
func internal(name string, run func(cmd *cobra.Command, arg string) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return run(cmd, args[0]) },
	}
}

// hookCommand is here for the help alone: main runs the hook itself.
func (a *app) hookCommand() *cobra.Command {
	var names []string
	for _, name := range a.providers.Names() {
		names = append(names, string(name))
	}
	return &cobra.Command{
		Use:   "hook " + strings.Join(append(names, hookrecv.Generic), "|"),
		Short: "Record the event on stdin; agents run this",
		Long: `Record the event on stdin. It prints nothing and exits 0; faults go to
hook.log in the state directory.

"generic" gives any program a row. It takes one JSON object with provider and
state (idle, working, blocked, waiting, done or failed), and optionally thread,
pid, cwd, title, preview and model.`,
		Example: `  muster hook claude < event.json
  echo '{"provider":"aider","state":"working"}' | muster hook generic`,
		RunE: func(*cobra.Command, []string) error { return errors.New("hook takes no flags before it") },
	}
}
