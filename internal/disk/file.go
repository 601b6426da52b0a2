// Package disk reads files that other programs are still writing: it never
// blocks on them, bounds what it reads, and tells cheaply whether they changed.
//
// ReadFile reads a whole file, and a Tail the new lines of one that grows. A Stamp
// tells whether a file has changed, and a Watcher says when to look.
package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"
)

// ErrNotRegular is the error for a pipe, device or directory where a file should be.
var ErrNotRegular = errors.New("not a regular file")

// Stamp changes whenever a file does. The zero Stamp means that there is no file.
type Stamp struct {
	Inode   uint64 `json:"inode"`
	Size    int64  `json:"size"`
	ModTime int64  `json:"mod_time"`
}

// Stat returns the stamp of what is at path.
func Stat(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return stampOf(info)
}

func stampOf(info fs.FileInfo) Stamp {
	s := Stamp{Size: info.Size(), ModTime: info.ModTime().UnixNano()}
	if sys, ok := info.Sys().(*syscall.Stat_t); ok {
		s.Inode = sys.Ino
	}
	return s
}

// Exists reports whether there was a file.
func (s Stamp) Exists() bool { return s != Stamp{} }

// Time returns when the file was last written.
func (s Stamp) Time() time.Time {
	if !s.Exists() {
		return time.Time{}
	}
	return time.Unix(0, s.ModTime).UTC()
}

// Changed brings the stamp up to date with path and reports whether it moved.
func (s *Stamp) Changed(path string) bool {
	was := *s
	*s = Stat(path)
	return *s != was
}

// Open opens a regular file for reading.
func Open(path string) (*os.File, Stamp, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, Stamp{}, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s: %w", path, ErrNotRegular)
	}
	if err != nil {
		return nil, Stamp{}, errors.Join(err, f.Close())
	}
	return f, stampOf(info), nil
}

// ReadFile returns a regular file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, stamp, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if stamp.Size > limit {
		return nil, fmt.Errorf("%s: larger than %d bytes", path, limit)
	}
	data := make([]byte, stamp.Size)
	_, err = io.ReadFull(f, data)
	return data, err
}

// RemoveAll is os.RemoveAll for a tree in which a build tool may have made folders read-only.
func RemoveAll(path string) error {
	// A deletion mostly waits for the disk, so several go on at once.
	const atOnce = 16
	removeFolders(path, make(chan struct{}, atOnce))
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// removeFolders deletes what it can of the folders below a path, on another goroutine whenever a slot is free. It follows no link.
func removeFolders(path string, slots chan struct{}) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(path)
	var others sync.WaitGroup
	for _, entry := range slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() }) {
		remove := func() {
			folder := filepath.Join(path, entry.Name())
			removeFolders(folder, slots)
			_ = os.RemoveAll(folder)
		}
		select {
		case slots <- struct{}{}:
			others.Go(func() { remove(); <-slots })
		default:
			remove()
		}
	}
	others.Wait()
}

// RealPath follows every link in a path that exists. A folder's is spelt as git reports it.
func RealPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return asStored(resolved), nil
}

// Resolve follows every link in a path, even where its end has yet to be made.
func Resolve(path string) string {
	const maxLinks = 40
	// missing is the end of the path, which does not exist.
	missing := ""
	links := 0
	for links < maxLinks && path != filepath.Dir(path) {
		if resolved, err := RealPath(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		target, err := os.Readlink(path)
		if err != nil {
			missing = filepath.Join(filepath.Base(path), missing)
			path = filepath.Dir(path)
			continue
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			target = filepath.Join(dir, target)
		}
		path = target
		links++
	}
	return filepath.Join(path, missing)
}
