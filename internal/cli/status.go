package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/remote"
	"muster/view"
)

// maxSize is beyond any terminal, in either direction.
const maxSize = 10_000

func (a *app) snapshotCommand() *cobra.Command {
	var screen view.Screen
	cmd := a.remoteFlag(&cobra.Command{
		Use:     "snapshot",
		Short:   "Print one frame of the dashboard",
		Example: "  muster snapshot --width 40",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if screen.Width < 1 || screen.Width > maxSize || screen.Height < 0 || screen.Height > maxSize {
				return fmt.Errorf("--width and --height must be between 1 and %d", maxSize)
			}
			f, err := a.feed(true)
			if err != nil {
				return err
			}
			screen.Snapshot, screen.Now = f.Once(), time.Now()
			screen.Rows = view.Rows(screen.Snapshot, view.Layout{Width: screen.Width})
			_, err = fmt.Fprintln(colorprofile.NewWriter(cmd.OutOrStdout(), os.Environ()), a.theme().Frame(screen))
			return err
		},
	})
	cmd.Flags().IntVar(&screen.Width, "width", 80, "width in columns")
	cmd.Flags().IntVar(&screen.Height, "height", 0, "height in lines (default: every row)")
	return cmd
}

func (a *app) statusCommand() *cobra.Command {
	var asJSON, watch, segment bool
	cmd := a.remoteFlag(&cobra.Command{
		Use:   "status",
		Short: "Print the board as text, JSON or a status-line segment",
		Example: `  muster status
  muster status --json --watch | jq '.worktrees[].sessions[].state'
  tmux set -g status-right '#(muster status --tmux) %H:%M'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			f, err := a.feed(false)
			switch out := cmd.OutOrStdout(); {
			case err != nil:
			case watch && !asJSON:
				err = errors.New("--watch needs --json")
			case watch:
				err = stream(cmd.Context(), f, out)
			case asJSON:
				err = json.NewEncoder(out).Encode(f.Once())
			case segment:
				b := f.Brief().Once()
				_ = a.visits().Expect(b) // At worst a count stays.
				_, err = fmt.Fprintln(out, a.theme().Segment(b))
			default:
				_, err = io.WriteString(out, view.Summary(f.Once()))
			}
			return err
		},
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	cmd.Flags().BoolVar(&watch, "watch", false, "with --json, print another line on each change")
	cmd.Flags().BoolVar(&segment, "tmux", false, "print counts for tmux's status line")
	cmd.MarkFlagsMutuallyExclusive("json", "tmux")
	return cmd
}

func stream(ctx context.Context, f *feed.Feed, out io.Writer) error {
	runtime.GOMAXPROCS(1) // More threads only add wake-ups.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		// A quiet board writes nothing, and would never learn from a failed write that its reader has gone.
		for hangUp := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLHUP}}; ; {
			if _, err := unix.Poll(hangUp, -1); !errors.Is(err, unix.EINTR) {
				if hangUp[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0 {
					stop()
				}
				return
			}
		}
	}()
	var last []byte
	var writeErr error
	err := f.Run(ctx, func(s board.Snapshot) {
		line, err := json.Marshal(s)
		// Not all of a snapshot is in its JSON.
		if err == nil && !bytes.Equal(line, last) {
			_, err = fmt.Fprintf(out, "%s\n", line)
		}
		if last = line; err != nil {
			writeErr = err
			stop()
		}
	})
	return errors.Join(err, writeErr)
}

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
