package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
)

// Observation is what has been read of the transcript of a session that lacks hooks.
type Observation struct {
	Record board.Record `json:"record"`
	Tail   disk.Tail    `json:"tail"`
}

// SaveVisit records what is known of a pane's visits.
func (s Store) SaveVisit(v board.Visit) error {
	v.Machine = proc.Machine()
	return Write(s, s.Path(Visits, PaneKey(v.Pane)), &v)
}

// PaneKey names a pane's records.
func PaneKey(p board.Pane) string { return Key(fmt.Sprint(p)) }

// Claim reports whether this process is the first on its machine to ask for an event.
// If that cannot be recorded, it is better told twice than never.
func (s Store) Claim(event string) bool {
	err := inDir(s.Dir(Alerts), func() error {
		f, err := os.OpenFile(filepath.Join(s.Dir(Alerts), Key(fmt.Sprint(proc.Machine(), event))), os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return f.Close()
	})
	return !errors.Is(err, fs.ErrExist)
}
