package cli

import (
	"math"

	"github.com/spf13/cobra"

	"muster/internal/delegate"
)

func (a *app) workflowCommand() *cobra.Command {
	var (
		out          = reply{service: a.service}
		u            delegate.Update
		phases       []string
		progress     string
		until, since string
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
			wait := delegate.Wait{Until: until, Timeout: out.timeout, Longest: math.MaxInt64, Since: since}
			g, err := a.service().Group(cmd.Context(), caller, args[0], wait)
			return out.group(cmd, g, err)
		},
	}
	status.Flags().DurationVar(&out.timeout, "timeout", 0, "wait up to this long until no task is active")
	status.Flags().StringVar(&until, "until", "", "wait for all, or any, of the active tasks to end")
	status.Flags().StringVar(&since, "since", "", "only the rows that have changed since the reply with this cursor")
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
	update.Flags().StringSliceVar(&u.Discard, "discard", nil,
		"remove the worktrees and branches of the tasks with these ids, applied or not")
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

func (a *app) workflowCleanCommand(out *reply) *cobra.Command {
	return &cobra.Command{
		Use:     "clean ID",
		Short:   "Remove the worktrees of a group's ended tasks, and the applied branches",
		Example: "  muster workflow clean export --thread mine",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			caller, err := a.service().CommandCaller(out.thread)
			if err != nil {
				return err
			}
			g, err := a.service().Update(cmd.Context(), caller, delegate.Update{ID: args[0], Clean: true})
			return out.group(cmd, g, err)
		},
	}
}
