package hookrecv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"muster/internal/config"
	"muster/internal/disk"
	"muster/internal/session"
)

// AnnounceCommand is the argument that makes muster alert the user to what has just happened.
const AnnounceCommand = "announce"

// Announce starts a detached muster for the news of a session or a task, and does not wait for it.
func Announce(id string) error {
	// The path by which muster was run outlasts an upgrade, and tmux's hooks are given it.
	binary, err := exec.LookPath(os.Args[0])
	if err == nil {
		binary, err = filepath.Abs(binary)
	}
	if err != nil {
		return fmt.Errorf("announce: %w", err)
	}
	cmd := exec.Command(binary, AnnounceCommand, id)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("announce: %w", err)
	}
	go func() { _ = cmd.Wait() }() // An MCP server outlives it, and must not collect zombies.
	return nil
}

// gist is as much of a record as alerts and marks depend on. Tool calls leave it as it is.
type gist struct {
	// rest is how the lead's turn has ended, if it is done or failed.
	rest        session.State
	lastRequest session.Request
	runsOver    int
	ended       bool
	// outlasted means that only subagents keep the session working.
	outlasted bool
}

func gistOf(r *session.Record) gist {
	g := gist{ended: r.Ended}
	if r.Turn == session.Done || r.Turn == session.Failed {
		g.rest = r.Turn
	}
	if len(r.Requests) > 0 {
		g.lastRequest = r.Requests[len(r.Requests)-1]
	}
	for _, l := range r.Launches {
		if l.Over {
			g.runsOver++
		}
	}
	if g.rest != "" && g.runsOver == len(r.Launches) {
		g.outlasted = slices.ContainsFunc(r.Subagents, func(s session.Subagent) bool { return s.State.Live() })
	}
	return g
}

// isNewsAfter counts the end of the last subagent, after which the lead may say nothing more, but not the start of one.
func (g gist) isNewsAfter(before gist) bool {
	before.outlasted = before.outlasted || g.outlasted
	return g != before
}

// mayBeNews is for events that could not be folded yet.
func mayBeNews(events []session.Event) bool {
	return slices.ContainsFunc(events, func(e session.Event) bool {
		return e.Kind == session.Asked || e.Kind == session.Finished || e.Kind == session.Closed || e.Kind == stated &&
			e.State != session.Working
	})
}

// announce does nothing for an agent outside tmux unless there are settings, which may name a command.
func (r Recorder) announce(origin session.Origin, id string) error {
	reachesUser := origin.Socket != "" || origin.Shared || disk.Stat(config.Path()).Exists()
	if r.Announce == nil || !reachesUser {
		return nil
	}
	return r.Announce(id)
}
