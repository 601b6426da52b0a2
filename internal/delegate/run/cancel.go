package run

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"muster/internal/ledger"
	"muster/internal/proc"
)

// KillGrace is how long a child has to end by itself.
const KillGrace = 3 * time.Second

// Cancel ends tasks, their process trees and the tasks that they delegated, and returns once they are gone.
// A task that has ended stays as it is, but what it delegated is cancelled too, and so is its fallback.
func (r Runner) Cancel(ids ...string) error {
	defer r.nudge()
	var stopped []*ledger.Task
	var faults error
	// The tasks of one conversation share a ledger.
	visited := map[string]bool{}
	// Newest first, or a queued task could start in the place that an older one frees.
	ids = slices.Clone(ids)
	for len(ids) > 0 {
		var newest []string
		ids, newest = splitOffLastLedger(ids)
		tasks, err := r.cancel(newest)
		faults = errors.Join(faults, err)
		for _, t := range tasks {
			// A waiter has other tasks to wait for, and a supervisor that recorded an ending has left nothing running.
			if !t.Queued && !slices.Contains([]ledger.TaskStatus{ledger.TaskCompleted, ledger.TaskFailed, ledger.TaskWaiting}, t.Status) {
				stopped = append(stopped, t)
			}
			if t.Successor != "" {
				ids = append(ids, t.Successor)
			}
			if key := ledger.KeyOf(r.Store, t.ID); !visited[key] && ledger.Exists(r.Store, key) {
				visited[key] = true
				for _, below := range ledger.Open(r.Store, key).Tasks() {
					ids = append(ids, below.ID)
				}
			}
		}
	}
	// Another machine's supervisor reads the record, and ends the processes there.
	stopped = slices.DeleteFunc(stopped, func(t *ledger.Task) bool { return t.Elsewhere != "" })
	for _, t := range stopped {
		if t.Status.Active() {
			proc.Signal(t.Supervisor, syscall.SIGTERM)
		}
	}
	for _, t := range stopped {
		if !proc.AwaitExit(2*KillGrace, t.Supervisor) {
			proc.Signal(t.Supervisor, syscall.SIGKILL)
		}
		// A child can outlive a supervisor that was killed.
		if !t.StartedAt.IsZero() {
			endProcesses(t)
		}
	}
	return faults
}

// splitOffLastLedger parts ids before the last run of them that lie in one ledger.
func splitOffLastLedger(ids []string) (earlier, last []string) {
	start := len(ids) - 1
	for start > 0 && ledger.KeyOfTask(ids[start-1]) == ledger.KeyOfTask(ids[start]) {
		start--
	}
	return ids[:start], ids[start:]
}

// cancel marks the active ones of a ledger's tasks as cancelled, and returns all as they stood just before, newest first.
func (r Runner) cancel(ids []string) (were []*ledger.Task, faults error) {
	var activeSeqs []int
	for _, id := range slices.Backward(ids) {
		_, t, err := ledger.Find(r.Store, id)
		if err != nil {
			faults = errors.Join(faults, err)
			continue
		}
		were = append(were, t)
		if t.Status.Cancellable() {
			activeSeqs = append(activeSeqs, t.Seq)
		}
	}
	if len(activeSeqs) == 0 {
		return were, faults
	}
	l := ledger.Open(r.Store, ledger.KeyOfTask(ids[0]))
	err := l.Change(func() error {
		l.Load(activeSeqs...)
		var cancelled []*ledger.Task
		for i, was := range were {
			if !was.Status.Cancellable() {
				continue
			}
			// It may have left the queue, or ended, since it was read.
			current := l.Task(was.Seq)
			if current == nil || current.ID != was.ID {
				faults = errors.Join(faults, ledger.ErrRecordGone)
				continue
			}
			were[i] = current
			if current.Status.Cancellable() {
				t := *current
				t.End(ledger.TaskCancelled)
				t.Error = ""
				cancelled = append(cancelled, &t)
			}
		}
		return l.RewriteTasks(cancelled)
	})
	return were, errors.Join(faults, err)
}
