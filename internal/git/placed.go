package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/disk"
)

// The lists of what preparing a worktree put there, in its git directory. The first has what git would take for changes.
// The second is apart, since it may name every file of the project's dependencies.
const (
	placedList        = "muster-placed"
	placedIgnoredList = "muster-placed-ignored"
)

// UnpreparedMark lies in a new worktree's git directory until it has been prepared.
const UnpreparedMark = "muster-unprepared"

// BeingPrepared reports whether a worktree's first preparation has yet to end, well or not. Its files are then no work.
func BeingPrepared(gitDir string) bool {
	return disk.Stat(filepath.Join(gitDir, UnpreparedMark)).Exists() && !disk.Stat(filepath.Join(gitDir, placedList)).Exists()
}

// Placed is what preparing a worktree has written or deleted there. None of it is work, until somebody touches it.
type Placed struct {
	top string
	// paths end in a slash for a nested repository.
	paths map[string]bool
	// at is later than the last change to any of them.
	at time.Time
}

// PlacedIn returns those of a worktree's placed files that git does not ignore.
func PlacedIn(top, gitDir string) Placed { return readPlaced(top, gitDir, placedList) }

// AllPlacedIn adds the ignored ones.
func AllPlacedIn(top, gitDir string) Placed {
	return readPlaced(top, gitDir, placedList, placedIgnoredList)
}

func readPlaced(top, gitDir string, lists ...string) Placed {
	p := Placed{top: top, paths: map[string]bool{}, at: disk.Stat(filepath.Join(gitDir, placedList)).Time()}
	for _, list := range lists {
		data, _ := os.ReadFile(filepath.Join(gitDir, list)) // Without the list, all counts as work.
		for _, path := range Records(string(data)) {
			p.paths[path] = true
		}
	}
	return p
}

// Paths returns all that was placed, touched since or not.
func (p Placed) Paths() map[string]bool { return p.paths }

// Has reports whether a path was placed, and has not been touched since.
func (p Placed) Has(path string) bool {
	return p.paths[path] && !ChangedSince(p.top, path, p.at)
}

// ChangedSince reports whether a file, or any below a path that ends in a slash, has changed at or after a time.
// It goes by the time of the inode's last change, which no program can set back.
func ChangedSince(top, path string, at time.Time) (changed bool) {
	look := func(file string) {
		var stat unix.Stat_t
		changed = changed || unix.Lstat(file, &stat) == nil && !time.Unix(stat.Ctim.Unix()).Before(at)
	}
	if !strings.HasSuffix(path, "/") {
		look(filepath.Join(top, path))
		return changed
	}
	_ = filepath.WalkDir(filepath.Join(top, path), func(file string, _ fs.DirEntry, _ error) error {
		look(file)
		return nil
	})
	return changed
}

// RecordPlaced replaces a worktree's lists. Call it once the files are complete.
func RecordPlaced(gitDir string, visible, ignored []string) error {
	write := func(list string, paths []string) error {
		return os.WriteFile(filepath.Join(gitDir, list), []byte(strings.Join(paths, "\x00")), 0o600)
	}
	err := write(placedIgnoredList, ignored)
	complete := disk.Stat(filepath.Join(gitDir, placedIgnoredList)).Time()
	// A file system's clock moves in steps, and the list's time must be past the step of the last file.
	for err == nil {
		err = write(placedList, visible)
		if !disk.Stat(filepath.Join(gitDir, placedList)).Time().Equal(complete) {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return err
}
