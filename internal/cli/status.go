package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/view"
)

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
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			switch {
			case watch && !asJSON:
				return errors.New("--watch needs --json")
			case watch:
				return watchJSON(cmd.Context(), f.WithFigures().WithPullRequests(a.config.PullRequests), out)
			case asJSON:
				return json.NewEncoder(out).Encode(f.WithFigures().WithPullRequests(a.config.PullRequests).Once())
			case segment:
				return a.printSegment(cmd.Context(), f, out)
			}
			_, err = io.WriteString(out, view.Summary(f.WithLeftCards().Once()))
			return err
		},
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	cmd.Flags().BoolVar(&watch, "watch", false, "with --json, print another line on each change")
	cmd.Flags().BoolVar(&segment, "tmux", false, "print counts for tmux's status line")
	cmd.MarkFlagsMutuallyExclusive("json", "tmux")
	return cmd
}

// printSegment also alerts to the deaths that it is the first to see.
func (a *app) printSegment(ctx context.Context, f *feed.Feed, out io.Writer) error {
	snapshot := f.Brief().Once()
	_ = a.visits().Expect(snapshot) // At worst a count stays.
	_, err := fmt.Fprintln(out, a.theme().Segment(snapshot))
	alerter, marker := a.alerter(), a.marker()
	sure := f.Sure()
	_ = marker.Update(sure) // At worst a window keeps its mark until it is visited.
	if err := alerter.Alert(ctx, sure); err != nil {
		a.store.LogFault(fmt.Errorf("alert: %w", err))
	}
	return err
}

// watchJSON prints a line for each change, until ctx ends or the reader goes.
func watchJSON(ctx context.Context, f *feed.Feed, out io.Writer) error {
	runtime.GOMAXPROCS(1) // More threads only add wake-ups.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		// A quiet board writes nothing, and would never learn from a failed write that its reader has gone.
		if waitForHangUp() {
			stop()
		}
	}()
	var lastLine []byte
	var writeErr error
	err := f.Run(ctx, func(snapshot board.Snapshot) {
		line, err := json.Marshal(snapshot)
		// Not all of a snapshot is in its JSON.
		if err == nil && !bytes.Equal(line, lastLine) {
			_, err = fmt.Fprintf(out, "%s\n", line)
		}
		lastLine = line
		if err != nil {
			writeErr = err
			stop()
		}
	})
	return errors.Join(err, writeErr)
}

// waitForHangUp returns true when the reader of standard output has gone, or false if that cannot be watched.
func waitForHangUp() bool {
	const noTimeout = -1
	stdout := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLHUP}}
	for {
		_, err := unix.Poll(stdout, noTimeout)
		if !errors.Is(err, unix.EINTR) {
			return stdout[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
		}
	}
}

// maxStatusLineInput is hundreds of times what an agent sends.
const maxStatusLineInput = 1 << 20

// statusLineCommand keeps the figures in a status line's input. They are no sign of activity, so they stay out of the session's record.
func (a *app) statusLineCommand() *cobra.Command {
	return internal(provider.StatusLineCommand, func(cmd *cobra.Command, arg string) error {
		name := session.Provider(arg)
		liner := a.providers.Get(name).StatusLiner
		if liner == nil {
			return fmt.Errorf("%q has no status line that muster can read", arg)
		}
		input, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxStatusLineInput))
		if err != nil {
			return err
		}
		thread, figures, err := liner.ReadStatusLine(input)
		if err != nil {
			err = fmt.Errorf("%s: read the status line's input: %w", name, err)
			a.store.LogFault(err)
			return err
		}
		return store.Update(a.store, a.store.FiguresPath(name, thread), func(kept *session.Figures) { *kept = figures })
	})
}
