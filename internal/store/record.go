package store

import (
	"bytes"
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
	// maxRecord is several times the summary of the largest run that an agent allows.
	maxRecord = 16 << 20
	extension = ".json"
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
	return s.replace(path, data, os.Rename)
}

// Update rewrites the record at path, unless change leaves it as it was. A
// missing or corrupt record starts empty. The caller holds the record's lock.
func Update[T any](s Store, path string, change func(*T)) error {
	return update(s, path, change, swapIntoPlace)
}

// UpdateDurably is Update for a record that nothing could rebuild. After a power cut it is the old one or the new, and never empty.
func UpdateDurably[T any](s Store, path string, change func(*T)) error {
	return update(s, path, change, func(from, to string) error {
		if err := syncPath(from); err != nil {
			return err
		}
		return os.Rename(from, to)
	})
}

func update[T any](s Store, path string, change func(*T), rename func(from, to string) error) error {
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
	return s.replace(path, after, rename)
}

// swapIntoPlace has the effect of os.Rename, at less cost where the system can exchange two files.
func swapIntoPlace(from, to string) error {
	if swap(from, to) != nil {
		return os.Rename(from, to)
	}
	return os.RemoveAll(from)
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
	err = errors.Join(err, f.Close())
	if err == nil {
		err = inDir(filepath.Dir(path), func() error { return rename(f.Name(), path) })
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// remove deletes the record at path, if there is one.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
