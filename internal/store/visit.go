package store

import (
	"fmt"

	"muster/internal/board"
	"muster/internal/proc"
)

// SaveVisit records what is known of a pane's visits.
func (s Store) SaveVisit(v board.Visit) error {
	v.Machine = proc.Machine()
	return Write(s, s.Path(Visits, PaneKey(v.Pane)), &v)
}

// PaneKey names a pane's records.
func PaneKey(p board.Pane) string { return Key(fmt.Sprint(p)) }
