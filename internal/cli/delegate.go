package cli

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/hookrecv"
	"muster/internal/config"
	"muster/internal/delegate"
	"muster/internal/delegate/mcp"
	"muster/internal/delegate/run"
	"muster/internal/proc"
	"muster/internal/provider"
)

func (a *app) service() delegate.Service {
	runner := run.Runner{Providers: a.providers, Store: a.store, Binary: a.binary}
	return delegate.Service{Runner: runner, Limits: config.ReadLimits(), Announce: announceTasks}
}

// announceTasks starts the announcer that all tasks and groups share, since no hook need follow their news.
func announceTasks() error { return hookrecv.Announce("tasks") }

func numbered(titles []string) (phases []delegate.Phase) {
	for i, title := range titles {
		phases = append(phases, delegate.Phase{Index: i, Title: title})
	}
	return phases
}

func (a *app) delegateCommand() *cobra.Command {
	var (
		out           = reply{service: a.service}
		r             delegate.Order
		w             delegate.Workflow
		phase         string
		phases        []string
		wait, noCheck bool
		deadline      time.Duration
	)
	cmd := &cobra.Command{
		Use:   "delegate TASK",
		Short: "Start a task on a headless agent",
		Long:  `Start a task on a headless agent, as the MCP tool delegate_task does. A TASK of "-" is read from stdin.`,
		Example: `  muster delegate --thread mine --provider codex --wait "Explain main.go"
  muster delegate --workflow export --phase 1:Build --title executor --access edit - < plan.md`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			r.Task, err = textOrStdin(args[0], cmd.InOrStdin(), delegate.MaxPrompt)
			if err != nil {
				return err
			}
			r.Workflow, err = workflowOf(w, phase, phases)
			if err != nil {
				return err
			}
			r.TimeoutMs = out.timeout.Milliseconds()
			r.DeadlineMs = (deadline + time.Millisecond - 1).Milliseconds()
			if cmd.Flags().Changed("no-check") {
				r.Check = new(!noCheck)
			}
			if wait {
				r.Mode = delegate.ModeWait
			}
			caller, err := a.service().CommandCaller(out.thread)
			if err != nil {
				return err
			}
			t, err := a.service().Delegate(cmd.Context(), caller, r, math.MaxInt64)
			return out.task(cmd, t, err)
		},
	}
	out.flags(cmd)
	f := cmd.Flags()
	f.StringVar(&r.Title, "title", "", "the row's label")
	f.StringVar((*string)(&r.Provider), "provider", "", provider.List(a.providers.Children(), "or")+" (default: the parent's)")
	f.StringVar(&r.Model, "model", "", "the model, as the provider names it")
	f.StringVar((*string)(&r.Access), "access", "", "read, edit or full (default: the parent's; read at your own shell)")
	f.StringVar(&r.Isolation, "isolation", "", "shared or worktree (default shared)")
	f.StringVar(&r.WorktreeOf, "in", "", "run in the worktree of the task with this id")
	f.StringVar(&r.Base, "base", "", "the ref at which a new worktree starts (default: the files here, committed or not)")
	f.StringSliceVar(&r.After, "after", nil, "start once the tasks with these ids have completed, from their work")
	f.BoolVar(&noCheck, "no-check", false, "do not run muster.check on the task's changes")
	f.DurationVar(&deadline, "deadline", 0, "fail the task once it has run this long")
	f.IntVar(&r.MaxTokens, "max-tokens", 0, "fail the task once it has spent this many tokens")
	f.StringSliceVar(&r.Fallback, "fallback", nil, `what to try in turn at a usage limit: providers, or "wait"`)
	f.StringVar(&r.Effort, "effort", "", "how hard the model thinks, as the provider names it")
	f.StringVar(&r.Continue, "continue", "", "follow up in the conversation of the task with this id")
	f.BoolVar(&wait, "wait", false, "wait for the task's end")
	f.DurationVar(&out.timeout, "timeout", 0, "with --wait, the longest wait")
	f.StringVar(&r.RequestID, "request-id", "", "a repeat with the same id returns the same task")
	f.StringVar(&w.ID, "workflow", "", "the id of the task's group")
	f.StringVar(&w.Name, "name", "", "the group's name")
	f.StringVar(&phase, "phase", "", "the task's phase, as INDEX or INDEX:TITLE, from 0")
	f.StringSliceVar(&phases, "phases", nil, "the titles of the planned phases, in order")
	f.StringVar(&w.Key, "key", "", "the row's key; using it again is a retry")
	return cmd
}

func workflowOf(w delegate.Workflow, phase string, phases []string) (*delegate.Workflow, error) {
	if w.ID == "" {
		if w.Name != "" || w.Key != "" || phase != "" || phases != nil {
			return nil, errors.New("--name, --phase, --phases and --key need --workflow")
		}
		return nil, nil
	}
	w.Phases = numbered(phases)
	if phase != "" {
		number, title, _ := strings.Cut(phase, ":")
		index, err := strconv.Atoi(number)
		if err != nil {
			return nil, fmt.Errorf("--phase %q is not INDEX or INDEX:TITLE", phase)
		}
		w.Phase = &delegate.Phase{Index: index, Title: title}
	}
	return &w, nil
}

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the delegation tools on stdio; agents run this",
		Example: "  muster install mcp   # registers this command with each agent",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			runtime.GOMAXPROCS(1) // More threads only add wake-ups.
			return mcp.Serve(cmd.Context(), a.service(), cmd.Root().Version)
		},
	}
}

// hiddenTaskCommands are the hidden ones that muster, or a child, runs for a task.
func (a *app) hiddenTaskCommands() []*cobra.Command {
	commands := []*cobra.Command{
		internal(run.DetachCommand, func(cmd *cobra.Command, id string) error { return a.service().Detach(id, cmd.OutOrStdout()) }),
		internal(run.ReapCommand, func(_ *cobra.Command, id string) error { return a.service().Reap(id) }),
		internal(proc.SuperviseCommand, func(cmd *cobra.Command, id string) error {
			err := a.service().Supervise(cmd.Context(), id)
			err = errors.Join(err, announceTasks())
			if err != nil {
				a.store.LogFault(fmt.Errorf("%s: %w", id, err))
			}
			return err
		}),
	}
	for _, p := range a.providers {
		for _, hidden := range p.HiddenCommands {
			run := func(cmd *cobra.Command, arg string) error { return hidden.Run(arg, cmd.InOrStdin()) }
			commands = append(commands, internal(hidden.Name, run))
		}
	}
	return commands
}
