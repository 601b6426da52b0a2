package store

import (
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"muster/internal/ledger"
)

// syncsAtOnce lets a disk take several records in one flush.
const syncsAtOnce = 16

// RewriteTasks commits changes to tasks that the ledger has, at far less cost than SaveTask for each.
// One that cannot be written stays as it was, and keeps no other back. The caller holds the lock.
// Unlike SaveTask it announces no ending, since a cancel wakes nobody.
func (l *Ledger) RewriteTasks(tasks []*ledger.Task) error {
	if len(tasks) == 0 {
		return nil
	}
	// No record is replaced until all are written: ext4 without a journal searches past every file just removed to make a new one.
	faults := make([]error, len(tasks))
	var writers errgroup.Group
	writers.SetLimit(syncsAtOnce)
	for i, t := range tasks {
		writers.Go(func() error {
			faults[i] = writeDraft(l.draftPath(t), t)
			return nil
		})
	}
	_ = writers.Wait() // Each has left its own fault.
	for i, t := range tasks {
		if faults[i] == nil {
			faults[i] = os.Rename(l.draftPath(t), l.TaskPath(t.Seq))
		}
		if faults[i] != nil {
			_ = os.Remove(l.draftPath(t)) // Nothing reads a draft.
		}
	}
	l.store.announce(l.Key)
	return errors.Join(append(faults, syncPath(l.path("tasks")))...)
}

func (l *Ledger) draftPath(t *ledger.Task) string { return l.TaskPath(t.Seq) + ".draft" }

func writeDraft(path string, t *ledger.Task) error {
	data, err := encode(t)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}
