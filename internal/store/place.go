package store

import (
	"path/filepath"

	"muster/internal/ledger"
	"muster/internal/proc"
)

// place says that a task has a supervisor of its own. The places of all threads lie in one
// folder, so that what runs is known without reading any thread's history.
type place struct {
	Supervisor proc.Process `json:"supervisor"`
	Machine    proc.Machine `json:"machine"`
}

// TakePlace counts a task as running, from before its record names its supervisor.
func (s Store) TakePlace(t *ledger.Task) error {
	return Write(s, s.Path(Places, t.ID), &place{t.Supervisor, t.Machine})
}

// LeavePlace frees a task's place. One that is left behind is freed once its processes have gone.
func (s Store) LeavePlace(id string) { _ = remove(s.Path(Places, id)) }

// LockPlaces keeps other threads from starting a task in a worktree or conversation. Take a ledger's lock first.
func (s Store) LockPlaces() (unlock func(), err error) {
	return lockFile(filepath.Join(s.Dir(Places), "lock"), ledgerWait)
}

// Placed returns this machine's tasks, of every thread, that have a supervisor of their own, and those that were
// cancelled or lost and whose processes have yet to end. Another machine's hold no place: it may be gone.
// The caller holds the ledger's lock and LockPlaces.
func (l *Ledger) Placed() (tasks []*ledger.Task) {
	for _, id := range Names(l.store.Dir(Places)) {
		path := l.store.Path(Places, id)
		p, err := Read[place](path)
		if err != nil {
			p = &place{}
		}
		if proc.Elsewhere(p.Machine) != "" {
			continue
		}
		_, t := l.store.Task(id)
		supervised := proc.Alive(p.Supervisor)
		switch {
		case t != nil && !t.Queued && (t.Status.Active() || t.Status == ledger.TaskCancelled && supervised || proc.Alive(t.Child)):
			tasks = append(tasks, t)
		case !supervised:
			_ = remove(path) // It is passed over again next time.
		}
	}
	return tasks
}
