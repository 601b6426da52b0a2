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
	"muster/internal/session"
)

// Observation is what has been read of the transcript of a session that lacks hooks.
type Observation struct {
	Record session.Record `json:"record"`
	Tail   disk.Tail      `json:"tail"`
}

// FiguresPath returns where the board.Figures lie that a thread's status line was last given.
func (s Store) FiguresPath(name session.Provider, thread string) string {
	return s.Path(Figures, Key(string(name)+"/"+thread))
}

// SaveVisit records what is known of a pane's visits.
func (s Store) SaveVisit(v board.Visit) error {
	v.Machine = proc.Here()
	return Write(s, s.Path(Visits, Key(fmt.Sprint(v.Pane))), &v)
}

// Claim reports whether this process is the first on its machine to ask for an event.
// If that cannot be recorded, it is better told twice than never.
func (s Store) Claim(event string) bool {
	path := filepath.Join(s.Dir(Alerts), Key(proc.Here().Key()+" "+event))
	err := InDir(s.Dir(Alerts), func() error {
		f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return f.Close()
	})
	return !errors.Is(err, fs.ErrExist)
}

// SayOnce returns what advice has to say on a subject, as one note or none. Once it has said something, it is never asked again.
func (s Store) SayOnce(subject string, advice func() string) []string {
	path := filepath.Join(s.Dir(Advice), Key(subject))
	if disk.Stat(path).Exists() {
		return nil
	}
	said := advice()
	if said == "" {
		return nil
	}
	_ = s.WriteFile(path, []byte(said)) // At worst it is said again.
	return []string{said}
}
