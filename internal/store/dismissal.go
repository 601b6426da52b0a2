package store

import (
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
		if err := remove(s.Path(Dismissed, Key(d.ID))); err != nil {
			return err
		}
	}
	return nil
}
