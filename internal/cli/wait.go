package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/detail"
	"muster/internal/feed"
)

func (a *app) waitCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait ID",
		Short: "Wait until a session, group, agent or task stops working",
		Long: `Wait until a row is neither working nor queued, and print its state. A row that needs you
has stopped working. "muster status" lists the ids. After a time-out it exits 1.`,
		Example: `  muster wait claude-workflow:wf_630b8809-e33 --timeout 20m`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if timeout < 0 {
				return fmt.Errorf("--timeout cannot be negative, as %s is", timeout)
			}
			runtime.GOMAXPROCS(1) // More threads only add wake-ups.
			ctx := cmd.Context()
			if cmd.Flags().Changed("timeout") {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			reader := detail.Reader{Store: a.store, Providers: a.providers}
			find := func(b board.Snapshot) (board.Subject, error) { return reader.Find(b, args[0]) }
			state, err := feed.New(a.store, a.providers).Wait(ctx, find)
			if state != "" {
				cmd.Println(state)
			}
			if errors.Is(err, context.DeadlineExceeded) {
				return fmt.Errorf("timed out: %s is still %s after %s", args[0], state, timeout)
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long, as in 90s or 20m (default: never)")
	return cmd
}
