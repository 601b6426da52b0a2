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

// Mirror holds a folder of records in memory, and rereads only what changed.
// An unchanged record keeps its pointer.
type Mirror[T any] struct {
	Dir     string
	stamp   disk.Stamp
	settled bool
	// OnlyIncluded means that it holds only the records that Include has named.
	OnlyIncluded bool
	entries      map[string]entry[T]
}

type entry[T any] struct {
	stamp  disk.Stamp
	record *T
	err    error
}

// Refresh looks for changes and reports whether there were any. It costs one
// stat when the folder has not changed.
func (m *Mirror[T]) Refresh() bool {
	if !m.stamp.Changed(m.Dir) && m.settled {
		return false
	}
	m.settled = time.Since(m.stamp.Time()).Abs() > settleAfter
	names := map[string]bool{}
	for name := range m.entries {
		names[name] = true
	}
	if !m.OnlyIncluded {
		for _, name := range Names(m.Dir) {
			names[name] = true
		}
	}
	changed := false
	for name := range names {
		path := filepath.Join(m.Dir, name+Extension)
		if disk.Stat(path) != m.entries[name].stamp {
			changed = m.Reload(path) || changed
		}
	}
	return changed
}

// Reread is Refresh without its shortcut: it looks at each record, though the folder seems unchanged.
func (m *Mirror[T]) Reread() {
	m.settled = false
	m.Refresh()
}

// Reload rereads one record, if path names one of this folder's.
func (m *Mirror[T]) Reload(path string) bool {
	name, ok := strings.CutSuffix(filepath.Base(path), Extension)
	if !ok || filepath.Dir(path) != m.Dir {
		return false
	}
	if m.entries == nil {
		m.entries = map[string]entry[T]{}
	}
	e := entry[T]{stamp: disk.Stat(path)}
	e.record, e.err = Read[T](path)
	if errors.Is(e.err, fs.ErrNotExist) {
		delete(m.entries, name)
	} else {
		m.entries[name] = e
	}
	return true
}

// Include reads a record that is not held yet, and reports whether there was one.
func (m *Mirror[T]) Include(path string) bool {
	record, err := m.Held(path)
	return m.OnlyIncluded && record == nil && err == nil && disk.Stat(path).Exists() && m.Reload(path)
}

// Held returns a record, or why it is unreadable, or neither.
func (m *Mirror[T]) Held(path string) (*T, error) {
	e := m.entries[strings.TrimSuffix(filepath.Base(path), Extension)]
	return e.record, e.err
}

// All returns the readable records, and an error for each other one, in order of name.
func (m *Mirror[T]) All() (records []*T, faults []error) {
	for _, name := range slices.Sorted(maps.Keys(m.entries)) {
		if e := m.entries[name]; e.err != nil {
			faults = append(faults, e.err)
		} else {
			records = append(records, e.record)
		}
	}
	return records, faults
}

// Load reads a folder of records once.
func Load[T any](dir string) (records []*T, faults []error) {
	m := Mirror[T]{Dir: dir}
	m.Refresh()
	return m.All()
}

// Names lists the records in dir, in order. A folder that cannot be read has none.
func Names(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), Extension); ok {
			names = append(names, name)
		}
	}
	return names
}
