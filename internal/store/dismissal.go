package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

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
		if err := Remove(s.Path(Dismissed, Key(d.ID))); err != nil {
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

// PushUndo remembers the dismissals of one action, for any dashboard to undo.
func (s Store) PushUndo(step []board.Dismissal) error {
	return Write(s, s.Path(Undo, fmt.Sprintf("%020d", time.Now().UnixNano())), &step)
}

// PopUndo returns the latest step and forgets it, or nil if there is none. No two callers get the same step.
func (s Store) PopUndo() ([]board.Dismissal, error) {
	for _, name := range slices.Backward(Names(s.Dir(Undo))) {
		path := s.Path(Undo, name)
		step, err := Read[[]board.Dismissal](path)
		if err == nil {
			err = os.Remove(path)
		}
		switch {
		case err == nil && len(*step) > 0:
			return *step, nil
		case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrCorrupt):
			return nil, err
		}
	}
	return nil, nil
}
