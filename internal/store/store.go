// Package store keeps muster's state: small versioned JSON files, changed
// under a lock and replaced by rename, so that a reader needs no lock.
package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"muster/internal/disk"
)

const (
	// version is the format of every record.
	version = 1
	// maxRecord is several times the summary of the largest run that Claude allows.
	maxRecord = 16 << 20
	extension = ".json"
)

// Errors for records that cannot be read.
var (
	ErrCorrupt = errors.New("corrupt record")
	ErrNewer   = errors.New("written by a newer muster; upgrade this one")
)

// Area is a folder of the state directory.
type Area string

// The areas. Those from Runs on hold only what an observer can work out again.
const (
	Sessions  Area = "sessions"
	Pending   Area = "pending"
	Dismissed Area = "dismissed"
	Locks     Area = "locks"
	Threads   Area = "threads"
	Active    Area = "active"
	Outputs   Area = "output"
	Worktrees Area = "worktrees"
	Receipts  Area = "receipts"
	scratch   Area = "tmp"
	Runs      Area = "cache/runs"
	Observed  Area = "cache/observed"
	Visits    Area = "cache/visits"
	Alerts    Area = "cache/alerts"
	Trails    Area = "cache/trails"
	Panes     Area = "cache/panes"
)

// Store is a state directory. It is made when first written to.
type Store struct{ Root string }

// Default returns the user's state directory.
func Default() (Store, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return Store{}, fmt.Errorf("find the state directory: %w", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	return Store{filepath.Join(base, "muster")}, nil
}

// Dir returns an area's folder.
func (s Store) Dir(area Area) string { return filepath.Join(s.Root, string(area)) }

// Path returns where the record called name lies.
func (s Store) Path(area Area, name string) string { return filepath.Join(s.Dir(area), name+extension) }

// Key turns any text into a name that is safe in a path.
func Key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    *T  `json:"data"`
}

// Read returns the record at path.
func Read[T any](path string) (*T, error) {
	data, err := disk.ReadFile(path, maxRecord)
	if errors.Is(err, disk.ErrNotRegular) {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	} else if err != nil {
		return nil, err
	}
	var e envelope[T]
	err = json.Unmarshal(data, &e)
	switch {
	case e.Version > version:
		return nil, fmt.Errorf("%s: %w", path, ErrNewer)
	case err != nil || e.Version < 1 || e.Data == nil:
		return nil, fmt.Errorf("%s: %w", path, ErrCorrupt)
	}
	return e.Data, nil
}

// Write replaces the record at path. A crash of the machine may lose it.
func Write[T any](s Store, path string, record *T) error {
	data, err := json.Marshal(envelope[T]{version, record})
	if err != nil {
		return err
	}
	return s.replace(path, data, os.Rename)
}

// Update rewrites the record at path, unless change leaves it as it was. A
// missing or corrupt record starts empty. The caller holds the record's lock.
func Update[T any](s Store, path string, change func(*T)) error {
	record, err := Read[T](path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrCorrupt) {
		record = new(T)
	} else if err != nil {
		return err
	}
	before, err := json.Marshal(envelope[T]{version, record})
	if err != nil {
		return err
	}
	change(record)
	after, err := json.Marshal(envelope[T]{version, record})
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return s.replace(path, after, func(from, to string) error {
		if swap(from, to) != nil {
			return os.Rename(from, to)
		}
		return os.RemoveAll(from)
	})
}

// replace writes outside the watched folders, so that watchers see one event.
func (s Store) replace(path string, data []byte, rename func(from, to string) error) error {
	var f *os.File
	err := inDir(s.Dir(scratch), func() (err error) {
		f, err = os.CreateTemp(s.Dir(scratch), "")
		return err
	})
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err == nil {
		err = inDir(filepath.Dir(path), func() error { return rename(f.Name(), path) })
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// inDir runs an operation that needs dir, and makes dir only if that is what it lacked.
func inDir(dir string, operation func() error) error {
	if err := operation(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return operation()
}

// Probe checks that records can be written.
func (s Store) Probe() error {
	path := s.Path(Sessions, "probe") + ".tmp"
	if err := s.replace(path, []byte("probe"), os.Rename); err != nil {
		return err
	}
	return os.Remove(path)
}
