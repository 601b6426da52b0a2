package store

import (
	"fmt"

	"muster/internal/board"
	"muster/internal/proc"
)

// SaveVisit records what is known of a pane's visits.
func (s Store) SaveVisit(v board.Visit) error {
	v.Machine = proc.Here()
	return Write(s, s.Path(Visits, Key(fmt.Sprint(v.Pane))), &v)
}
