package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
)

// nudgeSignal tells a waiter that a place may be free. A process that does not listen for it yet ignores it.
const nudgeSignal = syscall.SIGWINCH

// ticket is what a waiter is told of a queued task. It travels through a pipe, and so never reaches the disk.
type ticket struct {
	ID          string    `json:"id"`
	Seq         int       `json:"seq"`
	MaxParallel int       `json:"max_parallel"`
	Claims      []string  `json:"claims"`
	Binary      string    `json:"binary"`
	After       []string  `json:"after,omitempty"`
	NotBefore   time.Time `json:"not_before,omitzero"`
	// Environment has a NUL between entries. It need not be UTF-8.
	Environment []byte `json:"environment"`
}

// claims are what a task shares with no other running task: its conversation, and its worktree if it may write there.
func claims(t *ledger.Task) (all []string) {
	if t.Thread != "" {
		all = append(all, "conversation "+string(t.Provider)+" "+t.Thread)
	}
	if t.Worktree != "" && t.Access.Exceeds(session.Read) {
		all = append(all, worktreeClaim(t.Worktree))
	}
	return all
}

func worktreeClaim(path string) string { return "worktree " + path }

// occupancy is what stands between one ledger's tasks and their start.
type occupancy struct {
	// ahead counts the ledger's tasks that run or are due first.
	ahead int
	// claimed covers every ledger: a group that was taken over shares its worktrees with the tasks of its new thread.
	claimed map[string]bool
}

// withOccupancy runs decide while no other task can start. The caller holds the ledger's lock.
func (r Runner) withOccupancy(l *ledger.Ledger, decide func(*occupancy) error) error {
	unlock, err := ledger.LockPlaces(r.Store)
	if err != nil {
		return err
	}
	defer unlock()
	o := occupancy{claimed: map[string]bool{}}
	for _, t := range l.Placed() {
		if ledger.KeyOfTask(t.ID) == l.Key {
			o.ahead++
		}
		o.claim(claims(t))
		// What a child delegated works beside it without asking for the worktree, but may outlast it there.
		if worktree := r.WorktreeWrittenBy(t); worktree != "" {
			o.claimed[worktreeClaim(worktree)] = true
		}
	}
	return decide(&o)
}

func (o *occupancy) claim(claims []string) {
	for _, claim := range claims {
		o.claimed[claim] = true
	}
}

func (o *occupancy) clashes(claims []string) bool {
	return slices.ContainsFunc(claims, func(claim string) bool { return o.claimed[claim] })
}

func (o *occupancy) hasRoom(maxParallel int) bool { return o.ahead < max(maxParallel, 1) }

// Commit gives a new task its id, its record and its supervisor. The caller holds the ledger's lock.
func (r Runner) Commit(l *ledger.Ledger, t *ledger.Task, prompt string) error {
	t.Seq, t.ID = l.Next()
	t.CreatedAt = time.Now().UTC()
	t.UpdatedAt = t.CreatedAt
	if l.WouldAwaitItself(t) {
		return errors.New("after names a task that waits for this very row, so neither could start; leave that one out")
	}
	if err := l.SaveSideFile(t.Seq, ledger.PromptFile, prompt); err != nil {
		return err
	}
	return r.assign(l, t)
}

// assign saves a task with its supervisor or, if it cannot start or others wait before it, with its ledger's waiter.
func (r Runner) assign(l *ledger.Ledger, t *ledger.Task) error {
	if q := l.Queue(); q != nil {
		return r.enqueue(l, q, t)
	}
	return r.withOccupancy(l, func(o *occupancy) error {
		if len(t.After) == 0 && t.NotBefore.IsZero() && o.hasRoom(t.MaxParallel) && !o.clashes(claims(t)) {
			return r.handOver(l, t, os.Environ())
		}
		q, err := r.startWaiter(l)
		if err != nil {
			return err
		}
		return r.enqueue(l, q, t)
	})
}

// handOver starts the supervisor first, so that the record never names a process that is yet to come.
// A supervisor that finds no record naming it exits.
func (r Runner) handOver(l *ledger.Ledger, t *ledger.Task, environment []string) (err error) {
	t.Queued = false
	t.Supervisor, err = r.startSupervisor(t.ID, environment, nil)
	if err != nil {
		return err
	}
	if err := ledger.TakePlace(r.Store, t); err != nil {
		return err
	}
	return l.SaveTask(t)
}

func (r Runner) startWaiter(l *ledger.Ledger) (*ledger.Queue, error) {
	pipe, err := l.MakeQueuePipe()
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	waiter, err := r.startSupervisor(proc.QueuePrefix+l.Key, os.Environ(), pipe)
	return &ledger.Queue{Waiter: waiter, Machine: proc.Here()}, err
}

// enqueue commits the task last. A waiter drops a ticket whose task was never committed.
func (r Runner) enqueue(l *ledger.Ledger, q *ledger.Queue, t *ledger.Task) error {
	err := send(l.QueuePipe(), ticket{
		ID: t.ID, Seq: t.Seq, MaxParallel: t.MaxParallel, Claims: claims(t), After: t.After, NotBefore: t.NotBefore,
		Binary: r.Binary, Environment: []byte(strings.Join(os.Environ(), "\x00")),
	})
	if err != nil {
		return fmt.Errorf("the task could not be queued; try again: %w", err)
	}
	q.Last = t.Seq
	if err := l.SaveQueue(q); err != nil {
		return err
	}
	t.Queued = true
	t.Supervisor = q.Waiter
	return l.SaveTask(t)
}

func send(path string, t ticket) error {
	line, err := json.Marshal(t)
	if err != nil {
		return err
	}
	// With no reader, this fails where a plain open would wait.
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = syscall.SetNonblock(fd, false)
	pipe := os.NewFile(uintptr(fd), path)
	if err == nil {
		// The first line end closes whatever a caller that was killed has left.
		_, err = fmt.Fprintf(pipe, "\n%s\n", line)
	}
	return errors.Join(err, pipe.Close())
}

// nudge has the waiters look for free places now.
func (r Runner) nudge() {
	for _, waiter := range ledger.Waiters(r.Store) {
		proc.Signal(waiter, nudgeSignal)
	}
}
