// Package disk reads files that other programs are still writing: it never
// blocks on them, bounds what it reads, and tells cheaply whether they changed.
package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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

// Resolve follows every link in a path, even where its end has yet to be made.
func Resolve(path string) string {
	const mostLinks = 40
	rest := ""
	for links := 0; links < mostLinks && path != filepath.Dir(path); {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, rest)
		}
		target, err := os.Readlink(path)
		switch {
		case err != nil:
			path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest)
		case filepath.IsAbs(target):
			path, links = target, links+1
		default:
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			path, links = filepath.Join(dir, target), links+1
		}
	}
	return filepath.Join(path, rest)
}
