package delegate

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/store"
)

// killGrace is how long a child has to end by itself.
const killGrace = 3 * time.Second

// Cancel ends tasks, their process trees and the tasks that they delegated, and returns once they are gone.
// A task that has ended stays as it is, but what it delegated is cancelled too.
func (s Service) Cancel(ids ...string) error {
	defer s.nudge()
	var stopped []*board.Task
	var faults error
	// The tasks of one conversation share a ledger.
	visited := map[string]bool{}
	changed := map[string]bool{}
	// Newest first, or a queued task could start in the place that an older one frees.
	ids = slices.Clone(ids)
	for len(ids) > 0 {
		id := ids[len(ids)-1]
		ids = ids[:len(ids)-1]
		t, err := s.cancel(id)
		faults = errors.Join(faults, err)
		if t == nil {
			continue
		}
		if ledger, _, _ := store.ParseTaskID(id); t.Status.Active() {
			changed[ledger] = true
		}
		// A waiter has other tasks to wait for, and a supervisor that recorded an ending has left nothing running.
		if !t.Queued && t.Status != board.TaskCompleted && t.Status != board.TaskFailed {
			stopped = append(stopped, t)
		}
		if key := s.Store.LedgerKey(id); !visited[key] && s.Store.HasLedger(key) {
			visited[key] = true
			for _, below := range s.Store.Ledger(key).Tasks {
				ids = append(ids, below.ID)
			}
		}
	}
	for ledger := range changed {
		s.Store.Announce(ledger)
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

// cancel marks a task as cancelled if it is active, and returns it as it stood just before. The caller announces that.
func (s Service) cancel(id string) (*board.Task, error) {
	l, was, err := s.findAlone(id)
	if err != nil || !was.Status.Active() {
		return was, err
	}
	l.Quiet = true
	err = amend(l, was.Seq, func(t *board.Task) {
		// It may have left the queue since it was read.
		was = new(*t)
		if t.Status.Active() {
			markEnded(t, board.TaskCancelled)
			t.Error = ""
		}
	})
	return was, err
}
