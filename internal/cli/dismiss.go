package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/feed"
	"muster/internal/remote"
)

func (a *app) dismissCommand() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{
		Use:   "dismiss ID",
		Short: "Hide a group, a task or an exited session",
		Long: `Hide a group, a delegated task or an exited session from every dashboard. Nothing is
deleted, and a group comes back if it is resumed or needs you. "muster status" lists the ids.`,
		Example: "  muster dismiss claude-workflow:wf_630b8809-e33",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if host, id, ok := remote.Split(args[0]); ok {
				return host.Dismiss(cmd.Context(), id, undo)
			}
			if undo {
				return a.restore(args[0])
			}
			dismissals, err := feed.New(a.store, a.providers).WithLeftCards().Once().Dismissals(args[0])
			if err != nil {
				return err
			}
			return effects{a}.Dismiss(dismissals)
		},
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "bring back what was dismissed by this id")
	return cmd
}

// restore undoes the dismissal of id. It is no error if id is on the board already.
func (a *app) restore(id string) error {
	if dismissals := a.store.DismissalsNamed(id); len(dismissals) > 0 {
		return a.store.Restore(dismissals)
	}
	if _, err := feed.New(a.store, a.providers).WithLeftCards().Once().Dismissals(id); err != nil {
		return fmt.Errorf("nothing that was dismissed has the id %q", id)
	}
	return nil
}
