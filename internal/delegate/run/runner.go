// Package run runs tasks: it gives each a supervisor, at once or from a queue, starts its child, and commits what that leaves.
//
//	queue.go, waiter.go   a supervisor of its own, at once or when a place is free and those before it have completed (release.go)
//	supervisor.go         its work and its check (work.go), and the next attempt at a usage limit (fallback.go)
//	prepare.go            its worktree, and where that starts (start.go)
//	child.go              the child, its prompt (prompt.go), what it prints (progress.go) and what it starts (guard.go)
//	keep.go               the commit of what it left in its worktree
package run

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/wake"
)

// Runner starts and ends the tasks of one state directory.
type Runner struct {
	Providers provider.Set
	Store     store.Store
	// Binary is the path by which to run muster again.
	Binary string
}

// DetachCommand is the argument that makes muster start a supervisor and exit.
const DetachCommand = "detach"

// self runs muster by the path that the user knows it by, which outlasts an upgrade.
// What it starts is no part of the task, if any, that the environment comes from.
func (r Runner) self(environment []string, args ...string) *exec.Cmd {
	cmd := exec.Command(r.Binary, args...)
	cmd.Dir = "/"
	cmd.Env = slices.DeleteFunc(slices.Clone(environment), func(entry string) bool { return strings.HasPrefix(entry, taskVariable+"=") })
	return cmd
}

// startSupervisor forks twice. A new session is not enough: some agents end
// all that descends from their MCP servers.
func (r Runner) startSupervisor(id string, environment []string, stdin io.Reader) (proc.Process, error) {
	cmd := r.self(environment, DetachCommand, id)
	cmd.Stdin = stdin
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(text.Line(string(exit.Stderr)))
	}
	if err != nil {
		return proc.Process{}, fmt.Errorf("start the task's supervisor: %w", err)
	}
	pid, _ := strconv.Atoi(string(out))
	info, alive := proc.Lookup(pid)
	if !alive {
		return proc.Process{}, errors.New("the task's supervisor ended as it began")
	}
	return info.Process, nil
}

// Detach starts a task's supervisor, or a queue's waiter, and prints its pid.
func (r Runner) Detach(id string, out io.Writer) error {
	cmd := r.self(os.Environ(), proc.SuperviseCommand, id)
	cmd.Stdin = os.Stdin
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err := fmt.Fprint(out, cmd.Process.Pid)
	return err
}

// Waker returns what wakes this state directory's parents.
func (r Runner) Waker() wake.Waker { return wake.Waker{Store: r.Store, Providers: r.Providers} }

// LogWakeFault keeps a fault in waking from failing a call that has done its work.
func (r Runner) LogWakeFault(err error) {
	if err != nil {
		r.Store.LogFault(fmt.Errorf("wake: %w", err))
	}
}
