package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"muster/internal/disk"
)

const (
	// version is the format of every record.
	version = 1
	// maxRecord is several times the summary of the largest run that an agent allows.
	maxRecord = 16 << 20
	// Extension ends the name of every record.
	Extension = ".json"
)

// Errors for records that cannot be read.
var (
	ErrCorrupt = errors.New("corrupt record")
	ErrNewer   = errors.New("written by a newer muster; upgrade this one")
)

type envelope[T any] struct {
	Version int `json:"version"`
	Data    *T  `json:"data"`
}

func encode[T any](record *T) ([]byte, error) { return json.Marshal(envelope[T]{version, record}) }

// Read returns the record at path.
func Read[T any](path string) (*T, error) {
	data, err := disk.ReadFile(path, maxRecord)
	if errors.Is(err, disk.ErrNotRegular) {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if err != nil {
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
	data, err := encode(record)
	if err != nil {
		return err
	}
	return s.WriteFile(path, data)
}

// WriteDurably is Write for the user's data.
func WriteDurably[T any](s Store, path string, record *T) error {
	data, err := encode(record)
	if err != nil {
		return err
	}
	return s.WriteFileDurably(path, data)
}

// WriteWhole is for a passing change to the user's data. A crash of the machine may undo it, but leaves a whole record.
func WriteWhole[T any](s Store, path string, record *T) error {
	data, err := encode(record)
	if err != nil {
		return err
	}
	return s.replace(path, data, func(f *os.File) error { return errors.Join(barrier(f), f.Close()) }, os.Rename)
}

// WriteAllDurably replaces records of one folder, at far less cost than WriteDurably for each.
// One that cannot be written stays as it was, and keeps no other back.
func WriteAllDurably[T any](dir string, records map[string]*T) error {
	paths := slices.Sorted(maps.Keys(records))
	drafts := make([]*renameio.PendingFile, len(paths))
	faults := make([]error, len(paths))
	var writers errgroup.Group
	writers.SetLimit(syncsAtOnce)
	for i, path := range paths {
		writers.Go(func() error {
			drafts[i], faults[i] = draft(path, records[path])
			return nil
		})
	}
	_ = writers.Wait() // Each has left its own fault.
	// No record is replaced until all are written: ext4 without a journal searches past every file just removed to make a new one.
	for i, draft := range drafts {
		if draft != nil {
			faults[i] = errors.Join(draft.CloseAtomicallyReplace(), draft.Cleanup())
		}
	}
	return errors.Join(append(faults, syncDir(dir))...)
}

// draft writes and syncs the file that is to replace a record.
func draft[T any](path string, record *T) (*renameio.PendingFile, error) {
	data, err := encode(record)
	if err != nil {
		return nil, err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return nil, err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync()); err != nil {
		return nil, errors.Join(err, file.Cleanup())
	}
	return file, nil
}

// Update rewrites the record at path, unless change leaves it as it was. A
// missing or corrupt record starts empty. Where no change may be lost, the caller holds a lock.
func Update[T any](s Store, path string, change func(*T)) error {
	return update(path, change, func(path string, data []byte) error { return s.replace(path, data, (*os.File).Close, swapIntoPlace) })
}

// UpdateDurably is Update for a record that nothing could rebuild. After a power cut it is the old one or the new, and never empty.
func UpdateDurably[T any](s Store, path string, change func(*T)) error {
	return update(path, change, s.WriteFileDurably)
}

func update[T any](path string, change func(*T), write func(path string, data []byte) error) error {
	record, err := Read[T](path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrCorrupt) {
		record = new(T)
	} else if err != nil {
		return err
	}
	before, err := encode(record)
	if err != nil {
		return err
	}
	change(record)
	after, err := encode(record)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return write(path, after)
}

// syncsAtOnce lets a disk take several records in one flush.
const syncsAtOnce = 16
