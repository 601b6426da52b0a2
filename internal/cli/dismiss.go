package cli

import (
	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/remote"
)

func (a *app) dismissCommand() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{
		Use:   "dismiss ID",
		Short: "Hide a group or an exited session",
		Long: `Hide a group, a delegated task or an exited session from every dashboard. Nothing is
deleted, and a group comes back if it is resumed. "muster status" lists the ids.`,
		Example: "  muster dismiss claude-workflow:wf_630b8809-e33",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if host, id, ok := remote.Split(args[0]); ok {
				return host.Dismiss(cmd.Context(), id, undo)
			}
			if undo {
				return a.store.Restore([]board.Dismissal{{ID: args[0]}})
			}
			dismissals, err := feed.New(a.store, a.providers).Once().Dismissals(args[0])
			if err != nil {
				return err
			}
			return a.store.Dismiss(dismissals)
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "bring a group or task back")
	return cmd
}
