package delegate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/store"
)

// supervisor owns one task from its commit to its end.
type supervisor struct {
	Service
	ledger *store.Ledger
	seq    int
	self   board.Process
}

// Supervise waits for a task's place in the queue, runs its child and records
// how it ended. When ctx ends, so does the child's whole tree.
func (s Service) Supervise(ctx context.Context, id string) error {
	key, seq, ok := store.ParseTaskID(id)
	if !ok {
		return fmt.Errorf("%q is not a task id", id)
	}
	self, _ := proc.Lookup(os.Getpid())
	v := supervisor{Service: s, ledger: s.Store.Ledger(key), seq: seq, self: self.Process}
	t, err := v.queue(ctx)
	if t == nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go v.watchForCancel(ctx, stop)
	progress, err := v.run(ctx, t)
	err = errors.Join(err, v.keepAnswer(ctx, id, progress, err))
	status := board.TaskCompleted
	if err != nil && ctx.Err() != nil {
		status = board.TaskInterrupted
		err = errors.New("its supervisor was told to end")
	} else if err != nil {
		status = board.TaskFailed
	}
	if progress.Thread != "" {
		// What the child delegated stays its own when its thread is resumed.
		_ = s.Store.Continue(id, progress.Thread)
	}
	noteWork := keepWork(v.ledger, t)
	end := func(t *board.Task) {
		defer noteWork(t)
		noteProgress(t, progress)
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

// queue returns the task once it may start, or nil if it never will.
func (v supervisor) queue(ctx context.Context) (started *board.Task, err error) {
	gone := false
	for started == nil && !gone && err == nil && ctx.Err() == nil {
		// The first turn also waits for the commit, whose maker holds the lock.
		err = v.ledger.Change(func() error {
			t := v.ledger.Task(v.seq)
			gone = t == nil || t.Supervisor != v.self || t.Status != board.TaskPending
			if gone || !v.hasPlace() {
				return nil
			}
			started = new(*t)
			started.Status = board.TaskRunning
			started.StartedAt = time.Now().UTC()
			started.UpdatedAt = started.StartedAt
			return v.ledger.SaveTask(started)
		})
		if started == nil && !gone {
			await(ctx, v.ledger, math.MaxInt64, func() bool { return !active(v.ledger, v.seq) || v.hasPlace() })
		}
	}
	if err != nil {
		return nil, err
	}
	return started, nil
}

// hasPlace reports whether there is a place for the task once those that came before it have theirs.
// Another machine's tasks hold none: that machine may be gone.
func (v supervisor) hasPlace() bool {
	ahead := 0
	for _, t := range v.ledger.Tasks {
		if t.Elsewhere == "" && (t.Status == board.TaskRunning || t.Status == board.TaskPending && t.Seq < v.seq) {
			ahead++
		}
	}
	return ahead < max(v.ledger.Task(v.seq).MaxParallel, 1)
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
		t, err := store.Read[board.Task](path)
		if err == nil && t.Status == board.TaskCancelled {
			cancel()
		}
	}
}
