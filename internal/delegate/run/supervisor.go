package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
)

// supervisor owns one task from its commit to its end.
type supervisor struct {
	Runner
	ledger *ledger.Ledger
	seq    int
	self   proc.Process
}

// Supervise runs a task's child and records how it ended. When ctx ends, so does the child's whole tree.
// Given the name of a queue, it waits for that queue's tasks instead.
func (r Runner) Supervise(ctx context.Context, id string) error {
	self, _ := proc.Lookup(os.Getpid())
	if key, ok := strings.CutPrefix(id, proc.QueuePrefix); ok {
		return r.wait(ctx, key, self.Process, os.Stdin)
	}
	_, seq, ok := ledger.ParseTaskID(id)
	if !ok {
		return fmt.Errorf("%q is not a task id", id)
	}
	l, _ := ledger.Lookup(r.Store, id)
	v := supervisor{Runner: r, ledger: l, seq: seq, self: self.Process}
	defer r.Store.PruneLeftovers(time.Now())
	defer r.nudge()
	t, err := v.begin()
	if t == nil {
		return err
	}
	defer ledger.LeavePlace(r.Store, id)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go v.watch(ctx, stop)
	o := v.work(ctx, t)
	if err := v.keepAnswer(ctx, id, o); err != nil {
		o.err = errors.Join(o.err, err)
	}
	if o.progress.Thread != "" {
		// What the child delegated stays its own when its thread is resumed.
		_ = ledger.Continue(r.Store, id, o.progress.Thread)
	}
	return v.end(ctx, t, o)
}

// end commits a task's work and records how it ended, unless it has been cancelled.
func (v supervisor) end(ctx context.Context, t *ledger.Task, o outcome) error {
	status := ledger.TaskCompleted
	switch {
	case o.err != nil && ctx.Err() != nil:
		status = ledger.TaskInterrupted
		o.err = errors.New("its supervisor was told to end")
	case o.err != nil:
		status = ledger.TaskFailed
	case o.asked:
		status = ledger.TaskWaiting
	}
	recordWork := keepWork(v.ledger, t)
	// successor outlasts a write that is repeated.
	successor := ""
	edit := func(t *ledger.Task) {
		defer recordWork(t)
		noteProgress(t, o.progress)
		t.Retry = ""
		t.ChangedSettings = o.changedSettings
		if !t.Status.Active() {
			return
		}
		t.End(status)
		if o.err == nil {
			return
		}
		failed, _ := errors.AsType[failure](o.err)
		t.Error = o.err.Error()
		t.Failure = failed.cause
		if successor == "" {
			var err error
			if successor, err = v.fallBack(t); err != nil {
				t.Error += "; its fallback could not start: " + err.Error()
			}
		}
		t.Successor = successor
	}
	return v.whenThereIsRoom(ctx, t.ID, func() error { return v.ledger.Amend(v.seq, edit) })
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

// watch ends a context when the task's record is cancelled, which is all that another machine can do to it.
// Until then it leaves signs of life, and marks the task once if it is silent for long.
func (v supervisor) watch(ctx context.Context, cancel context.CancelFunc) {
	var stamp disk.Stamp
	path := v.ledger.TaskPath(v.seq)
	last := &ledger.Task{}
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		_ = v.ledger.NoteAlive(v.seq) // Without it, a lost task only seems to have ended earlier.
		if stamp.Changed(path) {
			if t, err := store.Read[ledger.Task](path); err == nil {
				last = t
			}
		}
		switch {
		case last.ID == "":
		case last.Status == ledger.TaskCancelled || last.Supervisor != v.self:
			cancel()
		case last.Quiet > 0 && last.QuietSince.IsZero() && time.Since(last.UpdatedAt) >= last.Quiet:
			// The supervisor's own ledger is in use. The next look tries again.
			_ = ledger.Open(v.Store, v.ledger.Key).Amend(v.seq, func(t *ledger.Task) {
				if t.Status == ledger.TaskRunning && time.Since(t.UpdatedAt) >= t.Quiet {
					t.QuietSince = t.UpdatedAt
				}
			})
		}
	}
}

// takeUp readies a follow-up that is about to start. Things may have changed while it was queued.
func (v supervisor) takeUp(t *ledger.Task) error {
	if t.Continues == "" {
		return nil
	}
	if err := v.CheckNotOpen(t); err != nil {
		return err
	}
	// The child remembers what it has delegated.
	return ledger.Continue(v.Store, t.Continues, t.ID)
}

// earlierUsage returns what a follow-up's provider has last said that the conversation spent.
func earlierUsage(l *ledger.Ledger, t *ledger.Task) session.Usage {
	if t.Continues == "" {
		return session.Usage{}
	}
	for _, earlier := range slices.Backward(l.InConversation(t)) {
		if earlier.Seq < t.Seq && earlier.ThreadUsage != (session.Usage{}) {
			return earlier.ThreadUsage
		}
	}
	return session.Usage{}
}

// CheckNotOpen refuses a conversation that is open in a terminal. No task can wait for that: it may stay open for days.
// Resume takes the lock before it looks for active tasks, so the two never both go ahead.
func (r Runner) CheckNotOpen(t *ledger.Task) error {
	unlock, err := ledger.LockConversation(r.Store, t)
	if errors.Is(err, store.ErrBusy) {
		return errors.New("that conversation is open in `muster task open`; ask the user to close it, or start a new task")
	}
	if err == nil {
		unlock()
	}
	return err
}
