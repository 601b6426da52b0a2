package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"muster/internal/proc"
	"muster/internal/store"
)

// Queue names the process that waits for one ledger's queued tasks on one machine.
// It is changed under the ledger's lock, and has a named pipe beside it.
type Queue struct {
	Waiter  proc.Process `json:"waiter"`
	Machine proc.Machine `json:"machine"`
	// Last is the Seq of the last task that was written to the pipe.
	Last int `json:"last"`
}

func (l *Ledger) queueName() string { return l.Key + "-" + store.Key(proc.Here().Key()) }

// QueuePipe returns the path of the pipe that the ledger's waiter reads.
func (l *Ledger) QueuePipe() string {
	return filepath.Join(l.store.Dir(store.Queues), l.queueName()+".pipe")
}

// Queue returns the ledger's queue, or nil if no process waits for one.
func (l *Ledger) Queue() *Queue {
	q, err := store.Read[Queue](l.store.Path(store.Queues, l.queueName()))
	if err != nil || !proc.Alive(q.Waiter) {
		return nil
	}
	return q
}

// SaveQueue records the ledger's queue.
func (l *Ledger) SaveQueue(q *Queue) error {
	return store.Write(l.store, l.store.Path(store.Queues, l.queueName()), q)
}

// MakeQueuePipe replaces the pipe, and returns an end that never reads as closed.
func (l *Ledger) MakeQueuePipe() (*os.File, error) {
	if err := l.RemoveQueue(); err != nil {
		return nil, err
	}
	if err := store.InDir(l.store.Dir(store.Queues), func() error { return syscall.Mkfifo(l.QueuePipe(), 0o600) }); err != nil {
		return nil, fmt.Errorf("make the pipe %s: %w", l.QueuePipe(), err)
	}
	return os.OpenFile(l.QueuePipe(), os.O_RDWR, 0)
}

// RemoveQueue removes the queue's record and pipe.
func (l *Ledger) RemoveQueue() error {
	return errors.Join(store.Remove(l.store.Path(store.Queues, l.queueName())), store.Remove(l.QueuePipe()))
}

// Waiters returns the processes that wait for this machine's queues. Some may have gone.
func Waiters(s store.Store) (waiters []proc.Process) {
	queues, _ := store.Load[Queue](s.Dir(store.Queues))
	for _, q := range queues {
		if proc.Elsewhere(q.Machine) == "" {
			waiters = append(waiters, q.Waiter)
		}
	}
	return waiters
}
