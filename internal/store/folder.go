package store

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
)

// settleAfter is longer than the coarsest file-system clock. Until a stamp is that
// old, a second change can leave it the same.
const settleAfter = 2 * time.Second

// Mirror mirrors a folder of records in memory, and rereads only what changed.
// An unchanged record keeps its pointer.
type Mirror[T any] struct {
	Dir     string
	stamp   disk.Stamp
	settled bool
	// unlisted means that it holds only the records that include has named.
	unlisted bool
	entries  map[string]entry[T]
}

type entry[T any] struct {
	stamp  disk.Stamp
	record *T
	err    error
}

// Refresh looks for changes and reports whether there were any. It costs one
// stat when the folder has not changed.
func (f *Mirror[T]) Refresh() bool {
	if !f.stamp.Changed(f.Dir) && f.settled {
		return false
	}
	f.settled = time.Since(f.stamp.Time()).Abs() > settleAfter
	names := map[string]bool{}
	for name := range f.entries {
		names[name] = true
	}
	if !f.unlisted {
		for _, name := range Names(f.Dir) {
			names[name] = true
		}
	}
	changed := false
	for name := range names {
		path := filepath.Join(f.Dir, name+extension)
		if disk.Stat(path) != f.entries[name].stamp {
			changed = f.Reload(path) || changed
		}
	}
	return changed
}

// Reload rereads one record, if path names one of this folder's.
func (f *Mirror[T]) Reload(path string) bool {
	name, ok := strings.CutSuffix(filepath.Base(path), extension)
	if !ok || filepath.Dir(path) != f.Dir {
		return false
	}
	if f.entries == nil {
		f.entries = map[string]entry[T]{}
	}
	e := entry[T]{stamp: disk.Stat(path)}
	e.record, e.err = Read[T](path)
	if errors.Is(e.err, fs.ErrNotExist) {
		delete(f.entries, name)
	} else {
		f.entries[name] = e
	}
	return true
}

// include reads a record that is not held yet, and reports whether there was one.
func (f *Mirror[T]) include(path string) bool {
	record, err := f.held(path)
	return record == nil && err == nil && disk.Stat(path).Exists() && f.Reload(path)
}

// held returns a record, or why it is unreadable, or neither.
func (f *Mirror[T]) held(path string) (*T, error) {
	e := f.entries[strings.TrimSuffix(filepath.Base(path), extension)]
	return e.record, e.err
}

// All returns the readable records, and an error for each other one, in order of name.
func (f *Mirror[T]) All() (records []*T, faults []error) {
	for _, name := range slices.Sorted(maps.Keys(f.entries)) {
		if e := f.entries[name]; e.err != nil {
			faults = append(faults, e.err)
		} else {
			records = append(records, e.record)
		}
	}
	return records, faults
}

// Load reads a folder of records once.
func Load[T any](dir string) (records []*T, faults []error) {
	f := Mirror[T]{Dir: dir}
	f.Refresh()
	return f.All()
}

// Names lists the records in dir, in order. A folder that cannot be read has none.
func Names(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), extension); ok {
			names = append(names, name)
		}
	}
	return names
}
