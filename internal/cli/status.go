package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/view"
)

// maxSize is beyond any terminal, in either direction.
const maxSize = 10_000

func (a *app) snapshotCommand() *cobra.Command {
	var screen view.Screen
	cmd := &cobra.Command{
		Use:     "snapshot",
		Short:   "Print one frame of the dashboard",
		Example: "  muster snapshot --width 40",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if screen.Width < 1 || screen.Width > maxSize || screen.Height < 0 || screen.Height > maxSize {
				return fmt.Errorf("--width and --height must be between 1 and %d", maxSize)
			}
			screen.Snapshot, screen.Now = a.screenFeed().Once(), time.Now()
			screen.Rows = view.Rows(screen.Snapshot, nil, screen.Width)
			_, err := fmt.Fprintln(colorprofile.NewWriter(cmd.OutOrStdout(), os.Environ()), a.theme().Frame(screen))
			return err
		},
	}
	cmd.Flags().IntVar(&screen.Width, "width", 80, "width in columns")
	cmd.Flags().IntVar(&screen.Height, "height", 0, "height in lines (default: every row)")
	return cmd
}

func (a *app) statusCommand() *cobra.Command {
	var asJSON, watch bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Print the board as text or JSON",
		Example: `  muster status
  muster status --json --watch | jq '.worktrees[].sessions[].state'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			out := cmd.OutOrStdout()
			switch {
			case watch && !asJSON:
				err = errors.New("--watch needs --json")
			case watch:
				err = a.watch(cmd.Context(), out)
			case asJSON:
				err = json.NewEncoder(out).Encode(feed.New(a.store).Once())
			default:
				_, err = io.WriteString(out, view.Summary(feed.New(a.store).Once()))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	cmd.Flags().BoolVar(&watch, "watch", false, "with --json, print another line on each change")
	return cmd
}

func (a *app) watch(ctx context.Context, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var writeErr error
	err := feed.New(a.store).Run(ctx, func(s board.Snapshot) {
		if writeErr = json.NewEncoder(out).Encode(s); writeErr != nil {
			stop()
		}
	})
	return errors.Join(err, writeErr)
}

func (a *app) dismissCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dismiss ID",
		Short: "Hide a group or an exited session",
		Long: `Hide a group or an exited session from every dashboard. Nothing is deleted, and
a group comes back if it is resumed. "muster status" lists the ids.`,
		Example: "  muster dismiss claude-workflow:wf_630b8809-e33",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dismissals, err := feed.New(a.store).Once().Dismissals(args[0])
			if err != nil {
				return err
			}
			return a.store.Dismiss(dismissals)
		},
	}
}
