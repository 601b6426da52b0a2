package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"muster/internal/proc"
)

// Claim reports whether this process is the first on its machine to ask for an event.
// If that cannot be recorded, it is better told twice than never.
func (s Store) Claim(event string) bool {
	path := filepath.Join(s.Dir(Alerts), Key(fmt.Sprint(proc.Here(), event)))
	err := inDir(s.Dir(Alerts), func() error {
		f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return f.Close()
	})
	return !errors.Is(err, fs.ErrExist)
}
