package delegate

import (
	"cmp"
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
	v := supervisor{s, s.Store.Ledger(key), seq, self.Process}
	t, err := v.queue(ctx)
	if t == nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go v.heedCancel(ctx, stop)
	seen, err := v.run(ctx, t)
	if err == nil {
		err = v.ledger.SaveSideFile(seq, resultFile, seen.Answer)
	}
	status := board.TaskCompleted
	if err != nil && ctx.Err() != nil {
		status, err = board.TaskInterrupted, errors.New("its supervisor was told to end")
	} else if err != nil {
		status = board.TaskFailed
	}
	if seen.Thread != "" {
		// What the child delegated stays its own when its thread is resumed.
		_ = s.Store.Continue(id, seen.Thread)
	}
	return amend(v.ledger, seq, func(t *board.Task) {
		seen.update(t)
		if !t.Status.Active() {
			return
		}
		if t.Status, t.UpdatedAt, t.EndedAt = status, time.Now().UTC(), time.Now().UTC(); err != nil {
			t.Error = err.Error()
		}
	})
}

// queue returns the task once it may start, or nil if it never will.
func (v supervisor) queue(ctx context.Context) (started *board.Task, err error) {
	for gone := false; started == nil && !gone && err == nil && ctx.Err() == nil; {
		// The first turn also waits for the commit, whose maker holds the lock.
		err = v.ledger.Change(func() error {
			t := v.ledger.Task(v.seq)
			if gone = t == nil || t.Supervisor != v.self || t.Status != board.TaskPending; gone || !v.due() {
				return nil
			}
			started = new(*t)
			started.Status, started.StartedAt, started.UpdatedAt = board.TaskRunning, time.Now().UTC(), time.Now().UTC()
			return v.ledger.SaveTask(started)
		})
		if started == nil && !gone {
			await(ctx, v.ledger, math.MaxInt64, func() bool { return !active(v.ledger, v.seq) || v.due() })
		}
	}
	if err != nil {
		return nil, err
	}
	return started, nil
}

// due reports whether there is a place for the task once those that came before it have theirs.
// Another machine's tasks hold none: that machine may be gone.
func (v supervisor) due() bool {
	ahead := 0
	for _, t := range v.ledger.Tasks {
		if t.Elsewhere == "" && (t.Status == board.TaskRunning || t.Status == board.TaskPending && t.Seq < v.seq) {
			ahead++
		}
	}
	return ahead < max(v.ledger.Task(v.seq).MaxParallel, 1)
}

// heedCancel ends a context when the task's record is cancelled, which is all that another machine can do to it.
func (v supervisor) heedCancel(ctx context.Context, cancel context.CancelFunc) {
	var stamp disk.Stamp
	for path := v.ledger.TaskPath(v.seq); ctx.Err() == nil; time.Sleep(time.Second) {
		if !stamp.Changed(path) {
			continue
		}
		t, err := store.Read[board.Task](path)
		if err == nil && t.Status == board.TaskCancelled {
			cancel()
		}
	}
}

// update copies what the child has shown so far into its record.
func (p progress) update(t *board.Task) {
	t.Thread, t.Model, t.Preview = cmp.Or(p.Thread, t.Thread), cmp.Or(p.Model, t.Model), cmp.Or(p.Preview, t.Preview)
	t.Tokens, t.Denied = cmp.Or(p.Tokens, t.Tokens), p.Denied
}
