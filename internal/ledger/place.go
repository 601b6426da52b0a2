package ledger

import (
	"path/filepath"
	"time"

	"muster/internal/proc"
	"muster/internal/store"
)

// place says that a task has a supervisor of its own. The places of all threads lie in one
// folder, so that what runs is known without reading any thread's history.
type place struct {
	Supervisor proc.Process `json:"supervisor"`
	Machine    proc.Machine `json:"machine"`
}

// TakePlace counts a task as running, from before its record names its supervisor.
func TakePlace(s store.Store, t *Task) error {
	return store.Write(s, s.Path(store.Places, t.ID), &place{t.Supervisor, t.Machine})
}

// LeavePlace frees a task's place. One that is left behind is freed once its processes have gone.
func LeavePlace(s store.Store, id string) { _ = store.Remove(s.Path(store.Places, id)) }

// LockPlaces keeps other threads from starting a task in a worktree or conversation. Take a ledger's lock first.
func LockPlaces(s store.Store) (unlock func(), err error) {
	return store.LockFile(filepath.Join(s.Dir(store.Places), "lock"), store.LongWait)
}

// Placed returns this machine's tasks, of every thread, that have a supervisor of their own, and those that were
// cancelled or lost and whose processes have yet to end. Another machine's hold no place: it may be gone.
// The caller holds the ledger's lock and LockPlaces.
func (l *Ledger) Placed() (tasks []*Task) {
	for _, id := range store.Names(l.store.Dir(store.Places)) {
		path := l.store.Path(store.Places, id)
		p, err := store.Read[place](path)
		if err != nil {
			p = &place{}
		}
		if proc.Elsewhere(p.Machine) != "" {
			continue
		}
		_, t := Lookup(l.store, id)
		supervised := proc.Alive(p.Supervisor)
		switch {
		case t != nil && !t.Queued && (t.Status.Active() || t.Status == TaskCancelled && supervised || proc.Alive(t.Child)):
			tasks = append(tasks, t)
		case !supervised:
			_ = store.Remove(path) // It is passed over again next time.
		}
	}
	return tasks
}

// glanceWait outlasts those who take the lock only to see whether it is free.
const glanceWait = 500 * time.Millisecond

// LockConversation takes the lock that is held while a child's thread is open in a terminal. It returns ErrBusy if it is.
func LockConversation(s store.Store, t *Task) (unlock func(), err error) {
	return store.LockFile(filepath.Join(s.Dir(store.Conversations), store.Key(string(t.Provider)+":"+t.Thread)), glanceWait)
}
