package delegate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
)

// supervisor owns one task from its commit to its end.
type supervisor struct {
	Service
	ledger *store.Ledger
	seq    int
	self   proc.Process
}

// Supervise runs a task's child and records how it ended. When ctx ends, so does the child's whole tree.
// Given the name of a queue, it waits for that queue's tasks instead.
func (s Service) Supervise(ctx context.Context, id string) error {
	self, _ := proc.Lookup(os.Getpid())
	if key, ok := strings.CutPrefix(id, proc.QueuePrefix); ok {
		return s.wait(ctx, key, self.Process, os.Stdin)
	}
	_, seq, ok := store.ParseTaskID(id)
	if !ok {
		return fmt.Errorf("%q is not a task id", id)
	}
	l, _ := s.Store.Task(id)
	v := supervisor{Service: s, ledger: l, seq: seq, self: self.Process}
	defer s.Store.PruneLeftovers(time.Now())
	defer s.nudge()
	t, err := v.begin()
	if t == nil {
		return err
	}
	defer s.Store.LeavePlace(id)
	v.ledger.FollowRow(t)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go v.watchForCancel(ctx, stop)
	progress, changedSettings, err := v.runWithinBounds(ctx, t)
	err = errors.Join(err, v.keepAnswer(ctx, id, progress, err))
	status := ledger.TaskCompleted
	if err != nil && ctx.Err() != nil {
		status = ledger.TaskInterrupted
		err = errors.New("its supervisor was told to end")
	} else if err != nil {
		status = ledger.TaskFailed
	}
	if progress.Thread != "" {
		// What the child delegated stays its own when its thread is resumed.
		_ = s.Store.Continue(id, progress.Thread)
	}
	recordWork := keepWork(v.ledger, t)
	end := func(t *ledger.Task) {
		defer recordWork(t)
		noteProgress(t, progress)
		t.Retry = ""
		t.ChangedSettings = changedSettings
		if !t.Status.Active() {
			return
		}
		markEnded(t, status)
		if err != nil {
			t.Error = err.Error()
		}
	}
	return v.whenThereIsRoom(ctx, id, func() error { return amend(v.ledger, seq, end) })
}

// begin marks the task as running and returns it, or nil if it is not this process's to run.
func (v supervisor) begin() (started *ledger.Task, err error) {
	// This waits for the commit, whose maker holds the lock.
	err = v.ledger.Change(func() error {
		t := v.ledger.Task(v.seq)
		if t == nil || t.Supervisor != v.self || t.Status != ledger.TaskPending {
			return nil
		}
		started = new(*t)
		started.Status = ledger.TaskRunning
		started.StartedAt = time.Now().UTC()
		started.UpdatedAt = started.StartedAt
		return v.ledger.SaveTask(started)
	})
	if err != nil {
		return nil, err
	}
	return started, nil
}

// watchForCancel ends a context when the task's record is cancelled, which is all that another machine can do to it.
// Until then it leaves signs of life.
func (v supervisor) watchForCancel(ctx context.Context, cancel context.CancelFunc) {
	var stamp disk.Stamp
	path := v.ledger.TaskPath(v.seq)
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		_ = v.ledger.NoteAlive(v.seq) // Without it, a lost task only seems to have ended earlier.
		if !stamp.Changed(path) {
			continue
		}
		t, err := store.Read[ledger.Task](path)
		if err == nil && (t.Status == ledger.TaskCancelled || t.Supervisor != v.self) {
			cancel()
		}
	}
}
