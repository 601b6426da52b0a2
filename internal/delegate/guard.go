package delegate

import (
	"context"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"muster/internal/board"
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
func taskMark(t *board.Task) string {
	return fmt.Sprintf("%s=%s@%d.%d", taskVariable, t.ID, t.Supervisor.PID, t.Supervisor.Start)
}

// endProcesses ends what a task has left running, from outside its supervisor.
func endProcesses(t *board.Task) {
	family := proc.Family{Known: []board.Process{t.Child}, Mark: taskMark(t)}
	family.End(killGrace)
}

// Reap ends the processes of a task whose supervisor is lost.
func (s Service) Reap(id string) error {
	_, t, err := s.find(id)
	if err == nil && t.Elsewhere == "" {
		endProcesses(t)
	}
	return err
}

// guard has a shell wait on a pipe from this process, and reap the task if the pipe
// closes before release. No call ties a whole tree to its parent's life, on any system.
func (v supervisor) guard(t *board.Task) (release func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", `read -r _ || exec "$@"`, "muster-guard", v.Binary, ReapCommand, t.ID)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		// A cancel has ended the shell already.
		_, _ = fmt.Fprintln(pipe)
		_ = cmd.Wait()
	}, nil
}

// endOnCancel ends the task's processes once ctx does. stop withdraws that, or waits until it is done.
func (v supervisor) endOnCancel(ctx context.Context, t *board.Task, adopting bool) (stop func()) {
	stopped := make(chan struct{})
	done := make(chan struct{})
	go func() {
		defer close(done)
		family := proc.Family{Known: []board.Process{v.self}}
		var remember <-chan time.Time
		if !adopting {
			remember = time.Tick(rememberEvery)
		}
		for ctx.Err() == nil {
			select {
			case <-remember:
				family.Refresh()
			case <-ctx.Done():
			case <-stopped:
				if ctx.Err() == nil {
					return
				}
			}
		}
		family.Mark = taskMark(t)
		family.End(killGrace)
	}()
	return func() {
		close(stopped)
		<-done
	}
}
