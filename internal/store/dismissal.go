package store

import (
	"errors"
	"io/fs"
	"os"

	"muster/internal/board"
)

// Dismiss hides groups from every dashboard. It deletes nothing.
func (s Store) Dismiss(all []board.Dismissal) error {
	for _, d := range all {
		if err := Write(s, s.Path(Dismissed, Key(d.ID)), &d); err != nil {
			return err
		}
	}
	return nil
}

// Restore undoes Dismiss.
func (s Store) Restore(all []board.Dismissal) error {
	for _, d := range all {
		if err := os.Remove(s.Path(Dismissed, Key(d.ID))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
