package cli

import (
	"bufio"
	"encoding/json"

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
			caller, err := a.service().OwnerCaller(out.thread, args[0])
			if err != nil {
				return err
			}
			if err := a.service().CancelOwn(caller, args[0]); err != nil {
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
	ask := &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "From inside a task, ask its parent something",
		Example: `  muster task ask "CSV or XLSX?"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			question, err := textOrStdin(args[0], cmd.InOrStdin(), delegate.MaxPrompt)
			if err != nil {
				return err
			}
			caller, err := a.service().OwnerCaller(out.thread, "nobody")
			if err != nil {
				return err
			}
			report, err := a.service().Ask(caller, question)
			if err != nil {
				return err
			}
			if out.json {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			printNotes(cmd, report.Notes)
			return nil
		},
	}
	cmd := parent(&cobra.Command{
		Use: "task", Short: "Look at, stop or apply a delegated task", Example: status.Example,
	}, status, cancel, open, ask)
	cmd.AddCommand(a.taskDiffCommand(&out, id), a.taskApplyCommand(&out, id), a.taskCleanCommand(&out, id))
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
