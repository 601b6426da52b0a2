package cli

import (
	"bufio"
	"math"

	"github.com/spf13/cobra"

	"muster/internal/delegate"
)

// parent makes a command of subcommands fail on a word that names none.
func parent(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(children...)
	return cmd
}

func (a *app) taskCommand() *cobra.Command {
	const id = "task-5f2b8c1d9e0a7b34-1-k3xq7a"
	out := reply{service: a.service}
	status := &cobra.Command{
		Use:     "status ID",
		Short:   "Print a task's status and answer",
		Example: "  muster task status " + id + " --timeout 10m",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := a.service().Task(cmd.Context(), args[0], out.timeout)
			return out.task(cmd, t, err)
		},
	}
	status.Flags().DurationVar(&out.timeout, "timeout", 0, "wait up to this long for the task's end")
	cancel := &cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a task and all that it started",
		Example: "  muster task cancel " + id,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.service().Cancel(args[0]); err != nil {
				return err
			}
			return status.RunE(cmd, args)
		},
	}
	open := &cobra.Command{
		Use:     "open ID",
		Short:   "Follow a running task, or resume an ended one's thread",
		Example: "  muster task open " + id,
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.openTask(cmd, args[0]) },
	}
	cmd := parent(&cobra.Command{
		Use: "task", Short: "Look at, stop or apply a delegated task", Example: status.Example,
	}, status, cancel, open)
	cmd.AddCommand(a.taskDiffCommand(id), a.taskApplyCommand(&out, id), a.taskCleanCommand(&out, id))
	out.flags(cmd)
	return cmd
}

// openTask waits for a key before it ends, since its tmux window closes with it.
func (a *app) openTask(cmd *cobra.Command, id string) error {
	resumed, err := a.service().Resume(cmd.Context(), id)
	if resumed && err == nil {
		return nil
	}
	if err == nil {
		err = a.service().Follow(cmd.Context(), id, cmd.OutOrStdout())
	}
	if err != nil {
		cmd.Println(err)
	}
	if cmd.Context().Err() == nil {
		cmd.Println("Press enter to close.")
		readLine(cmd)
	}
	return err
}

// readLine returns "" if the command is interrupted first.
func readLine(cmd *cobra.Command) string {
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answer <- line
	}()
	select {
	case line := <-answer:
		return line
	case <-cmd.Context().Done():
		return ""
	}
}

func (a *app) workflowCommand() *cobra.Command {
	var (
		out      = reply{service: a.service}
		u        delegate.Update
		phases   []string
		progress string
		until    string
	)
	status := &cobra.Command{
		Use:     "status ID",
		Short:   "Print a group and its agents",
		Example: "  muster workflow status export --thread mine --timeout 10m",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			caller, err := a.service().CommandCaller(out.thread)
			if err != nil {
				return err
			}
			wait := delegate.Wait{Until: until, Timeout: out.timeout, Longest: math.MaxInt64}
			g, err := a.service().Group(cmd.Context(), caller, args[0], wait)
			return out.group(cmd, g, err)
		},
	}
	status.Flags().DurationVar(&out.timeout, "timeout", 0, "wait up to this long until no task is active")
	status.Flags().StringVar(&until, "until", "", "wait for all, or any, of the active tasks to end")
	update := &cobra.Command{
		Use:     "update ID",
		Short:   "Set a group's name, phases, status or progress",
		Args:    cobra.ExactArgs(1),
		Example: `  muster workflow update export --status waiting --progress "CSV or XLSX?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			caller, err := a.service().CommandCaller(out.thread)
			if err != nil {
				return err
			}
			u.ID = args[0]
			u.Phases = numbered(phases)
			if cmd.Flags().Changed("progress") {
				u.Progress = &progress
			}
			g, err := a.service().Update(cmd.Context(), caller, u)
			return out.group(cmd, g, err)
		},
	}
	update.Flags().StringVar(&u.Name, "name", "", "the group's name")
	update.Flags().StringSliceVar(&phases, "phases", nil, "the titles of its phases, in order")
	update.Flags().StringVar((*string)(&u.Status), "status", "", "waiting, completed or cancelled")
	update.Flags().StringVar(&progress, "progress", "", "a line for the dashboard")
	update.Flags().StringVar(&u.From, "from", "", "take the group over from this thread, which must not be live")
	cmd := parent(&cobra.Command{
		Use: "workflow", Short: "List, look at, update or clean delegated groups", Example: status.Example,
	}, status, update)
	cmd.AddCommand(a.workflowListCommand(&out), a.workflowCleanCommand(&out))
	out.flags(cmd)
	return cmd
}

func (a *app) workflowListCommand(out *reply) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List this repository's groups, of every thread",
		Example: "  muster workflow list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A list needs no thread.
			caller, err := a.service().CommandCaller(out.thread)
			if err != nil && out.thread != "" {
				return err
			}
			return out.groups(cmd, a.service().Groups(caller))
		},
	}
}
