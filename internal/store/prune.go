package store

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/disk"
)

// Prune removes the entries of an area that have been kept for its time,
// but for those whose name keep accepts. What resists is left for next time.
func (s Store) Prune(area Area, now time.Time, keep func(name string) bool) {
	cutoff := now.Add(-area.kept)
	entries, _ := os.ReadDir(s.Dir(area))
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && info.ModTime().Before(cutoff) && !keep(strings.TrimSuffix(e.Name(), Extension)) {
			_ = disk.RemoveAll(filepath.Join(s.Dir(area), e.Name()))
		}
	}
}

// PruneLocks is Prune for the locks. One that is held stays: a new file of its name would be a second lock.
func (s Store) PruneLocks(now time.Time, keep func(name string) bool) {
	s.Prune(Locks, now, func(name string) bool {
		if keep(name) {
			return true
		}
		if unlock, err := s.Lock(name, 0); err == nil {
			_ = os.Remove(filepath.Join(s.Dir(Locks), name))
			unlock()
		}
		return true
	})
}

// PruneLeftovers prunes the areas whose entries go by their age alone.
func (s Store) PruneLeftovers(now time.Time) {
	for _, area := range []Area{Outputs, ChildFiles, Trash, Inboxes, Meters, Cursors, Figures, Drafts, Checks, Pulls, Trials, scratch} {
		s.Prune(area, now, func(string) bool { return false })
	}
}
