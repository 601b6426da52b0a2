package run

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unique"

	"muster/internal/config"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/proc"
)

// lookEvery is how soon a waiter notices a place that was freed with no nudge, as by a kill.
const lookEvery = 3 * time.Second

// waiter starts one ledger's queued tasks as places come free, and exits when none is left.
type waiter struct {
	Runner
	ledger *ledger.Ledger
	self   proc.Process
	queue  []queued
	// inQueue has the ids of the tickets for which others wait with no need to look.
	inQueue map[string]bool
	// endings is the mark of the last ending that was acted on, and unsure means that acting on it failed.
	endings disk.Stamp
	unsure  bool
	// last is the Seq of the last ticket to join the queue.
	last int

	// arrived is filled even while the waiter is kept from the ledger's lock, whose holder may be writing to the pipe.
	arrived []queued
	arrival sync.Mutex
}

// queued is a ticket whose environment is held once for all the tickets that share it.
type queued struct {
	ticket
	environment unique.Handle[string]
}

// wait serves a ledger's queue, whose tickets come through a pipe. If ctx ends first, its tasks read as interrupted.
func (r Runner) wait(ctx context.Context, key string, self proc.Process, pipe *os.File) error {
	w := &waiter{Runner: r, ledger: ledger.Open(r.Store, key), self: self, inQueue: map[string]bool{}}
	wakes := make(chan os.Signal, 1)
	signal.Notify(wakes, nudgeSignal)
	defer signal.Stop(wakes)
	go w.receive(pipe, wakes)
	for w.owns(pipe) {
		done := false
		// A fault, such as a full disk, may pass. The tasks stay queued until it does.
		_ = w.ledger.Change(func() (err error) {
			done, err = w.serve()
			return err
		})
		if done {
			break
		}
		select {
		case <-ctx.Done():
			return nil
		case <-wakes:
		case <-time.After(w.untilNextLook()):
		}
	}
	return nil
}

// owns is false once the state directory has been deleted.
func (w *waiter) owns(pipe *os.File) bool {
	held, heldErr := pipe.Stat()
	named, namedErr := os.Stat(w.ledger.QueuePipe())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

func (w *waiter) receive(pipe *os.File, wakes chan<- os.Signal) {
	for lines := bufio.NewReader(pipe); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var q queued
		if json.Unmarshal(line, &q.ticket) != nil {
			continue
		}
		q.environment = unique.Make(string(q.Environment))
		q.Environment = nil
		w.arrival.Lock()
		w.arrived = append(w.arrived, q)
		w.arrival.Unlock()
		select {
		case wakes <- nudgeSignal:
		default:
		}
	}
}

// serve starts what can start, and reports whether the waiter has no more to do. It runs under the ledger's lock.
func (w *waiter) serve() (done bool, err error) {
	record := w.ledger.Queue()
	if record == nil || record.Waiter != w.self {
		return true, nil
	}
	w.arrival.Lock()
	arrived := w.arrived
	w.arrived = nil
	w.arrival.Unlock()
	for _, q := range arrived {
		if slices.ContainsFunc(w.queue, queued.isHeld) {
			w.forgetReplaced(q)
		}
		w.queue = append(w.queue, q)
		w.inQueue[q.ID] = true
		w.last = q.Seq
	}
	// Cancelled tasks are dropped as they reach the front, so that a look costs the same however many wait.
	for len(w.queue) > 0 && w.pending(w.queue[0]) == nil {
		delete(w.inQueue, w.queue[0].ID)
		w.queue = w.queue[1:]
	}
	err = errors.Join(w.release(len(arrived) > 0), w.withOccupancy(w.ledger, w.startDue))
	if len(w.queue) == 0 && w.last >= record.Last {
		return true, w.ledger.RemoveQueue()
	}
	return false, err
}

// pending returns a ticket's task if it still waits here.
func (w *waiter) pending(q queued) *ledger.Task {
	if _, t := ledger.Lookup(w.Store, q.ID); t != nil && t.Status == ledger.TaskPending && t.Supervisor == w.self {
		return t
	}
	return nil
}

// startDue goes through the queue in order. A task that waits for a worktree or conversation holds up only those that want the same.
func (w *waiter) startDue(o *occupancy) (err error) {
	maxParallel := w.maxParallel()
	w.queue = slices.DeleteFunc(w.queue, func(q queued) (leaves bool) {
		if q.isHeld() {
			return false
		}
		if err != nil || o.clashes(q.Claims) {
			o.claim(q.Claims)
			return false
		}
		if o.hasRoom(maxParallel) {
			delete(w.inQueue, q.ID)
			t := w.pending(q)
			if t == nil {
				return true
			}
			err = w.start(q, *t)
			leaves = err == nil
		}
		o.ahead++
		o.claim(q.Claims)
		return leaves
	})
	return err
}

// maxParallel is one limit for the whole queue, so that no task overtakes another. It is as the settings have it now or,
// while they cannot be read, as it was when the first task was queued.
func (w *waiter) maxParallel() int {
	limits, err := config.ReadLimits().Get()
	if err != nil && len(w.queue) > 0 {
		return w.queue[0].MaxParallel
	}
	return limits.MaxParallel
}

// start hands a task to a supervisor with its caller's environment, or records why it cannot.
func (w *waiter) start(q queued, t ledger.Task) error {
	caller := w.Runner
	caller.Binary = q.Binary
	err := caller.handOver(w.ledger, &t, strings.Split(q.environment.Value(), "\x00"))
	if err == nil || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return err
	}
	t.End(ledger.TaskFailed)
	t.Error = err.Error()
	return w.ledger.SaveTask(&t)
}
