package delegate

import (
	"errors"
	"reflect"
	"slices"
	"syscall"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/store"
)

// killGrace is how long a child has to end by itself.
const killGrace = 3 * time.Second

// Cancel ends tasks, their process trees and the tasks that they delegated,
// and returns once they are gone. A task that has ended stays as it is.
func (s Service) Cancel(ids ...string) error {
	var stopped []*board.Task
	var faults error
	// Newest first, or a queued task could start in the place that an older one frees.
	ids = slices.Clone(ids)
	for len(ids) > 0 {
		id := ids[len(ids)-1]
		ids = ids[:len(ids)-1]
		l, t, err := s.find(id)
		if err == nil {
			err = cancel(l, t.Seq)
			stopped = append(stopped, t)
			for _, below := range s.Store.Ledger(s.Store.LedgerKey(id)).Tasks {
				ids = append(ids, below.ID)
			}
		}
		faults = errors.Join(faults, err)
	}
	// Another machine's supervisor reads the record, and ends the processes there.
	stopped = slices.DeleteFunc(stopped, func(t *board.Task) bool { return t.Elsewhere != "" })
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

func cancel(l *store.Ledger, seq int) error {
	return amend(l, seq, func(t *board.Task) {
		if t.Status.Active() {
			markEnded(t, board.TaskCancelled)
			t.Error = ""
		}
	})
}

func markEnded(t *board.Task, status board.TaskStatus) {
	t.Status = status
	t.EndedAt = time.Now().UTC()
	t.UpdatedAt = t.EndedAt
}

// amend rewrites a task's record, unless the edit changes nothing.
func amend(l *store.Ledger, seq int, edit func(*board.Task)) error {
	return l.Change(func() error {
		was := l.Task(seq)
		if was == nil {
			return errors.New("the task's record has gone")
		}
		t := *was
		edit(&t)
		if reflect.DeepEqual(&t, was) {
			return nil
		}
		return l.SaveTask(&t)
	})
}
