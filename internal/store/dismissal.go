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

// InForce reports whether a dismissal has been neither undone nor replaced.
func (s Store) InForce(d board.Dismissal) bool {
	made, err := Read[board.Dismissal](s.Path(Dismissed, Key(d.ID)))
	return err == nil && *made == d
}

// DismissalsNamed returns the dismissals in force that an id stands for.
func (s Store) DismissalsNamed(id string) []board.Dismissal {
	all, _ := Load[board.Dismissal](s.Dir(Dismissed)) // One that cannot be read hides nothing.
	var named []board.Dismissal
	for _, d := range all {
		if d.Named(id) {
			named = append(named, *d)
		}
	}
	return named
}
