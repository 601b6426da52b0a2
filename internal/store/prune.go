package store

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/disk"
)

// Prune removes the entries of an area that were last written before cutoff,
// but for those whose name keep accepts. What resists is left for next time.
func (s Store) Prune(area Area, cutoff time.Time, keep func(name string) bool) {
	entries, _ := os.ReadDir(s.Dir(area))
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && info.ModTime().Before(cutoff) && !keep(strings.TrimSuffix(e.Name(), extension)) {
			_ = disk.RemoveAll(filepath.Join(s.Dir(area), e.Name()))
		}
	}
}

// PruneLocks is Prune for the locks. One that is held stays: a new file of its name would be a second lock.
func (s Store) PruneLocks(cutoff time.Time, keep func(name string) bool) {
	s.Prune(Locks, cutoff, func(name string) bool {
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

// PruneScratch removes what writers that were killed have left behind.
func (s Store) PruneScratch(cutoff time.Time) {
	s.Prune(scratch, cutoff, func(string) bool { return false })
}

// How long what tasks leave behind is kept.
const (
	outputKept = 30 * 24 * time.Hour
	trashKept  = 7 * 24 * time.Hour
)

// PruneLeftovers removes tasks' old output, and empties the old trash.
func (s Store) PruneLeftovers(now time.Time) {
	for area, kept := range map[Area]time.Duration{Outputs: outputKept, Launches: outputKept, Trash: trashKept} {
		s.Prune(area, now.Add(-kept), func(string) bool { return false })
	}
}
