package codex

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/tmux"
)

// Reachable implements provider.Messenger. The daemon would run a message with no pane to show it,
// and one that is queued behind a turn stalls if the user stops that turn.
func (p Provider) Reachable(thread string, r *session.Record) bool {
	switch latestTurn(cmp.Or(r.Transcript(), findTranscript(thread, recentDays))) {
	case session.Stopped:
		return false
	case session.Working:
		if proc.Alive(r.Process) {
			return false
		}
	}
	shown, inPane := p.paneTitle(thread, r)
	return inPane && !shown.busy() && !shown.asks()
}

// Shown implements provider.Messenger.
func (p Provider) Shown(thread string, r *session.Record) bool {
	_, inPane := p.paneTitle(thread, r)
	return inPane
}

// paneTitle returns the title of the pane that shows a thread.
func (p Provider) paneTitle(thread string, r *session.Record) (shown title, found bool) {
	for _, process := range proc.All() {
		if !provider.Named(Name, process) || process.Stopped || headlessCommand(proc.Args(process.PID)) != "" {
			continue
		}
		shown, inPane := titleAbove(process)
		// Without a daemon, the terminal program itself holds the thread.
		holdsThread := process.Process == r.Process && r.Thread == thread && !r.Ended
		if inPane && (shown.namesID(thread) || holdsThread) {
			return shown, true
		}
	}
	return "", false
}

// titleAbove returns the title of the pane in which a process runs. It asks that process's own tmux server, which need not be the daemon's.
func titleAbove(process proc.Info) (shown title, found bool) {
	socket := tmux.ServerIn(proc.Environment(process.PID)).Socket
	if socket == "" {
		return "", false
	}
	panes, _ := tmux.Tmux{Socket: socket}.Panes()
	for above := range proc.Lineage(process.PID) {
		if i := slices.IndexFunc(panes, func(pane tmux.Pane) bool { return pane.PID == above.PID }); i >= 0 {
			return title(panes[i].Title), true
		}
	}
	return "", false
}

// latestTurn returns how a transcript's last turn stands, or "" if that cannot be read.
func latestTurn(transcript string) (state session.State) {
	var tail disk.Tail
	_ = tail.Backward(transcript, disk.Reader{Line: func(line []byte) bool {
		if bytes.Contains(line, []byte(`"event_msg"`)) {
			row, _ := lenient.Decode[transcriptRow](line)
			state, _ = row.Turn()
		}
		return state == ""
	}})
	return state
}

// Send implements provider.Messenger.
func (Provider) Send(ctx context.Context, thread, message string) error {
	return queue(ctx, "", thread, message)
}

// queue stores a message for a thread of a Codex home, or with none of this process's.
func queue(ctx context.Context, home, thread, message string) error {
	cmd := exec.CommandContext(ctx, string(Name), "queue", "--thread="+thread, "--message="+message)
	if home != "" {
		cmd.Env = Provider{}.Home().Set(cmd.Environ(), home)
	}
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("codex queue: %w: %s", err, text.Line(string(out)))
	}
	return nil
}
