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
