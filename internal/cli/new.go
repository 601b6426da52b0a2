package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/history"
	"muster/internal/launch"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/tmux"
)

func (a *app) launcher() launch.Launcher {
	return launch.Launcher{
		Store: a.store, Providers: a.providers, Binary: a.binary, Environment: a.tmuxEnvironment(), Asker: tmux.Here(a.client),
	}
}

// launching runs a command that starts agents, and prints its report. Outside tmux that comes before the agent takes the terminal.
func (a *app) launching(cmd *cobra.Command, asJSON bool, start func(launch.Launcher) (launch.Report, error)) error {
	printed := false
	l := a.launcher()
	l.Terminal = func(report launch.Report) error {
		printed = true
		if asJSON {
			report.Started = append([]launch.Started{}, report.Started...)
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		}
		for _, s := range report.Started {
			cmd.Println(strings.TrimSpace(fmt.Sprint(s.Provider, " ", text.Line(s.Path), " ", s.Pane)))
		}
		printNotes(cmd, report.Notes)
		return nil
	}
	report, err := start(l)
	if !printed && (err == nil || len(report.Started) > 0) {
		return errors.Join(err, l.Terminal(report))
	}
	return err
}

func (a *app) newCommand() *cobra.Command {
	var w board.Work
	var providers []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "new [NAME] [-- ARGS]",
		Short: "Start an agent in a new worktree and window",
		Long: `Make the branch NAME and a worktree for it, prepare that, and start an agent there in a window of
its own. A branch or worktree that exists is used. Outside tmux the agent runs in this terminal.
ARGS go to the agent.`,
		Example: `  muster new --provider claude --prompt "Add a CSV export"
  muster new export --provider claude,codex --prompt - < plan.md`,
		ValidArgsFunction: a.completeNames,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, w.Args = args[:dash], args[dash:]
			}
			if len(args) > 1 {
				return errors.New("give one NAME; the prompt goes after --prompt, and the agent's own arguments after --")
			}
			w.Name = strings.Join(args, "")
			for _, name := range providers {
				w.Providers = append(w.Providers, session.Provider(strings.TrimSpace(name)))
			}
			if len(w.Providers) == 0 {
				w.Providers = a.usualProviders()
			}
			if w.Prompt, err = textOrStdin(w.Prompt, cmd.InOrStdin(), launch.MaxPrompt); err != nil {
				return err
			}
			if w.Dir, err = os.Getwd(); err != nil {
				return fmt.Errorf("the current directory is gone; change to one that exists: %w", err)
			}
			return a.launching(cmd, asJSON, func(l launch.Launcher) (launch.Report, error) { return l.Start(cmd.Context(), w) })
		},
	}
	f := cmd.Flags()
	f.StringSliceVar(&providers, "provider", nil, provider.List(a.providers.Names(), "or")+"; each of several gets a worktree")
	f.StringVar(&w.Prompt, "prompt", "", `the first prompt, or "-" to read it from stdin`)
	f.StringVar(&w.Base, "base", "", "where a new branch starts (default: the default branch)")
	f.BoolVar(&w.Here, "here", false, "make no worktree, and start in this folder")
	f.BoolVar(&w.Focus, "focus", false, "go to the new window")
	f.BoolVar(&asJSON, "json", false, "print one line of JSON")
	return cmd
}

// usualProviders returns the only agent that is installed, if there is but one.
func (a *app) usualProviders() []session.Provider {
	if installed := a.launcher().Installed(); len(installed) == 1 {
		return installed
	}
	return nil
}

// textOrStdin reads stdin for "-", to one byte past a limit.
func textOrStdin(arg string, stdin io.Reader, limit int64) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	text, err := io.ReadAll(io.LimitReader(stdin, limit+1))
	return string(text), err
}

func (a *app) launchCommand() *cobra.Command {
	return internal(launch.Command, func(cmd *cobra.Command, input string) error { return a.launcher().Run(cmd.Context(), input) })
}

// dashboardLauncher is what the dashboard's keys start and resume with.
type dashboardLauncher struct{ effects }

func (d dashboardLauncher) Offer() ([]session.Provider, string) {
	here, _ := os.Getwd() // The form then asks for a folder.
	return d.launcher().Installed(), cmp.Or(tmux.Here(d.client).UserDir(), here)
}

func (d dashboardLauncher) Start(w board.Work) (news string, err error) {
	if below, inHome := strings.CutPrefix(w.Dir+"/", "~/"); inHome {
		w.Dir = filepath.Join(os.Getenv("HOME"), below)
	}
	if w.Dir, err = filepath.Abs(w.Dir); err != nil {
		return "", err
	}
	report, err := d.launcher().Start(context.Background(), w)
	var windows []string
	for _, s := range report.Started {
		windows = append(windows, s.Window)
	}
	return strings.Join(append([]string{"Started " + strings.Join(windows, ", ") + "."}, report.Notes...), " "), err
}

func (d dashboardLauncher) Resume(ids []string, focus bool) (news string, err error) {
	var report launch.Report
	resume := func() (err error) {
		report, err = d.launcher().Resume(context.Background(), ids, focus)
		return err
	}
	if focus {
		err = d.move(resume)
	} else {
		err = resume()
	}
	return "Resumed " + text.Plural(len(report.Started), "session") + ".", err
}

func (d dashboardLauncher) History() board.Snapshot { return history.Board(d.launcher().History()) }
