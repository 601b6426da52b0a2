package delegate

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
)

// killGrace is how long a child has to end by itself.
const killGrace = 3 * time.Second

// CancelOwn is Cancel for a caller who may stop only what it, or a task of its own, has delegated. Every task is a person's.
func (s Service) CancelOwn(c Caller, id string) error {
	l, t, err := s.find(id)
	if err != nil {
		return err
	}
	if !c.person && !s.owns(c, l, t) && !s.delegatedBelow(s.tasksOf(s.keyOf(c)), l.Key, map[string]bool{}) {
		return fmt.Errorf("task %s belongs to another thread; only its parent or the user can cancel it", id)
	}
	return s.Cancel(id)
}

// tasksOf returns the tasks that the thread with a key holds: its own, and those that it has taken over.
func (s Service) tasksOf(holder string) (tasks []*ledger.Task) {
	keys := []string{holder}
	for _, takeover := range s.Store.Takeovers(holder) {
		keys = append(keys, takeover.Ledger)
	}
	for _, key := range keys {
		l := s.Store.Ledger(key)
		for _, t := range l.Tasks {
			if l.TaskHolder(t) == holder {
				tasks = append(tasks, t)
			}
		}
	}
	return tasks
}

// delegatedBelow reports whether the ledger with a key is that of one of some tasks, or of a task below them.
func (s Service) delegatedBelow(tasks []*ledger.Task, key string, visited map[string]bool) bool {
	return slices.ContainsFunc(tasks, func(t *ledger.Task) bool {
		own := s.Store.LedgerKey(t.ID)
		if visited[own] || !s.Store.HasLedger(own) {
			return false
		}
		visited[own] = true
		return own == key || s.delegatedBelow(s.Store.Ledger(own).Tasks, key, visited)
	})
}

// Cancel ends tasks, their process trees and the tasks that they delegated, and returns once they are gone.
// A task that has ended stays as it is, but what it delegated is cancelled too.
func (s Service) Cancel(ids ...string) error {
	defer s.nudge()
	var stopped []*ledger.Task
	var faults error
	// The tasks of one conversation share a ledger.
	visited := map[string]bool{}
	// Newest first, or a queued task could start in the place that an older one frees.
	ids = slices.Clone(ids)
	for len(ids) > 0 {
		var newest []string
		ids, newest = splitOffLastLedger(ids)
		tasks, err := s.cancel(newest)
		faults = errors.Join(faults, err)
		for _, t := range tasks {
			// A waiter has other tasks to wait for, and a supervisor that recorded an ending has left nothing running.
			if !t.Queued && t.Status != ledger.TaskCompleted && t.Status != ledger.TaskFailed {
				stopped = append(stopped, t)
			}
			if key := s.Store.LedgerKey(t.ID); !visited[key] && s.Store.HasLedger(key) {
				visited[key] = true
				for _, below := range s.Store.Ledger(key).Tasks {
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
		if !proc.AwaitExit(2*killGrace, t.Supervisor) {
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
	for start > 0 && ledgerKey(ids[start-1]) == ledgerKey(ids[start]) {
		start--
	}
	return ids[:start], ids[start:]
}

func ledgerKey(id string) string {
	key, _, _ := store.ParseTaskID(id)
	return key
}

// cancel marks the active ones of a ledger's tasks as cancelled, and returns all as they stood just before, newest first.
func (s Service) cancel(ids []string) (were []*ledger.Task, faults error) {
	var activeSeqs []int
	for _, id := range slices.Backward(ids) {
		_, t, err := s.findAlone(id)
		if err != nil {
			faults = errors.Join(faults, err)
			continue
		}
		were = append(were, t)
		if t.Status.Active() {
			activeSeqs = append(activeSeqs, t.Seq)
		}
	}
	if len(activeSeqs) == 0 {
		return were, faults
	}
	l := s.Store.LedgerPart(ledgerKey(ids[0]))
	err := l.Change(func() error {
		l.Load(activeSeqs...)
		var cancelled []*ledger.Task
		for i, was := range were {
			if !was.Status.Active() {
				continue
			}
			// It may have left the queue, or ended, since it was read.
			current := l.Task(was.Seq)
			if current == nil || current.ID != was.ID {
				faults = errors.Join(faults, errRecordGone)
				continue
			}
			were[i] = current
			if current.Status.Active() {
				t := *current
				markEnded(&t, ledger.TaskCancelled)
				t.Error = ""
				cancelled = append(cancelled, &t)
			}
		}
		return l.RewriteTasks(cancelled)
	})
	return were, errors.Join(faults, err)
}
