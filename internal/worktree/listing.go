package worktree

import (
	"io/fs"
	"os"
	"path/filepath"
)

// listing says what a working tree holds, without following links. Where the file system ignores letter case or the form of
// accents, so does it, as git does. But a file never stands for two tracked paths, so a rename from a to A is seen as one.
type listing struct {
	top     string
	tracked map[string]bool
	// folders are keyed by their paths as stored.
	folders map[string]map[string]fs.FileMode
	lstat   func(string) (fs.FileInfo, error)
}

func newListing(top string, tracked map[string]bool) listing {
	return listing{top: top, tracked: tracked, folders: map[string]map[string]fs.FileMode{}, lstat: os.Lstat}
}

func (l listing) kind(path string) (kind fs.FileMode, exists bool) {
	stored, kind := l.find(path)
	if stored == "" || stored != path && l.tracked[stored] {
		return 0, false
	}
	return kind, true
}

// isFile reports whether path is something that git can track: a plain file or a link.
func (l listing) isFile(path string) bool {
	kind, exists := l.kind(path)
	return exists && (kind.IsRegular() || kind == fs.ModeSymlink)
}

// find returns a path as the file system has stored it, or "".
func (l listing) find(path string) (stored string, kind fs.FileMode) {
	if path == "." {
		return path, fs.ModeDir
	}
	dir, kind := l.find(filepath.Dir(path))
	if !kind.IsDir() {
		return "", 0
	}
	names := l.folder(dir)
	path = filepath.Join(dir, filepath.Base(path))
	if kind, isListed := names[filepath.Base(path)]; isListed {
		return path, kind
	}
	wanted, err := l.lstat(filepath.Join(l.top, path))
	if err != nil {
		return "", 0
	}
	for name, kind := range names {
		if entry, err := l.lstat(filepath.Join(l.top, dir, name)); err == nil && os.SameFile(entry, wanted) {
			return filepath.Join(dir, name), kind
		}
	}
	return "", 0
}

func (l listing) folder(dir string) map[string]fs.FileMode {
	if l.folders[dir] == nil {
		l.folders[dir] = map[string]fs.FileMode{}
		entries, _ := os.ReadDir(filepath.Join(l.top, dir))
		for _, entry := range entries {
			l.folders[dir][entry.Name()] = entry.Type()
		}
	}
	return l.folders[dir]
}
