package run

import (
	"context"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"muster/internal/ledger"
	"muster/internal/proc"
)

const (
	// ReapCommand is the argument that makes muster end the processes of a task whose supervisor is lost.
	ReapCommand = "reap"
	// taskVariable marks every process of a task.
	taskVariable = "MUSTER_TASK"
	// rememberEvery is how often a task's processes are listed where the system hands orphans to another parent.
	rememberEvery = 250 * time.Millisecond
)

// taskMark names the supervisor too, since two state directories can hold the same id.
func taskMark(t *ledger.Task) string {
	return fmt.Sprintf("%s=%s@%d.%d", taskVariable, t.ID, t.Supervisor.PID, t.Supervisor.Start)
}

// endProcesses ends what a task has left running, from outside its supervisor.
func endProcesses(t *ledger.Task) {
	family := proc.Family{Known: []proc.Process{t.Child}, Mark: taskMark(t)}
	family.End(KillGrace)
}

// Reap ends the processes of a task whose supervisor is lost, and commits its work.
func (r Runner) Reap(id string) error {
	defer r.nudge()
	l, t, err := ledger.Find(r.Store, id)
	if err != nil || t.Elsewhere != "" {
		return err
	}
	endProcesses(t)
	if t.Worktree == "" {
		return nil
	}
	return l.Amend(t.Seq, keepWork(l, t))
}

// guard sees to it that nothing which this process starts for a task outlives it. It ends them all when ctx does, or at
// release, which returns once they are gone. Should this process be killed first, a shell that waits on a pipe
// from it reaps the task: no call ties a whole tree to its parent's life, on any system.
func (v supervisor) guard(ctx context.Context, t *ledger.Task) (release func(), err error) {
	shell := exec.Command("/bin/sh", "-c", `read -r _ || exec "$@"`, "muster-guard", v.Binary, ReapCommand, t.ID)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	adopting := proc.AdoptOrphans()
	ctx, end := context.WithCancel(ctx)
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		family := proc.Family{Known: []proc.Process{v.self}, Spared: shell.Process.Pid}
		if !adopting {
			remember(ctx, &family)
		}
		<-ctx.Done()
		family.Mark = taskMark(t)
		family.End(KillGrace)
	}()
	return func() {
		end()
		<-gone
		_, _ = fmt.Fprintln(pipe) // The shell may have been killed.
		_ = shell.Wait()
	}, nil
}

// remember keeps a family's list fresh until ctx ends.
func remember(ctx context.Context, family *proc.Family) {
	for {
		select {
		case <-time.After(rememberEvery):
			family.Refresh()
		case <-ctx.Done():
			return
		}
	}
}
