package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Copy copies a file, a link or a folder, with its permissions and a file's time. It fails with fs.ErrExist in place of
// overwriting. The copy shares its blocks with the original where the file system can.
func Copy(from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return copyFile(from, to, info)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case !info.IsDir():
		// A socket or a pipe has no content.
		return nil
	}
	if err := os.Mkdir(to, info.Mode().Perm()|0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		err = errors.Join(err, Copy(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}

// copyFile leaves no half of a file. On Linux, ReadFrom shares blocks by itself.
func copyFile(from, to string, info fs.FileInfo) error {
	if clone(from, to) == nil {
		return nil
	}
	source, err := openPlain(from, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := openPlain(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = target.ReadFrom(io.LimitReader(source, info.Size()))
	if err := errors.Join(err, target.Close()); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// openPlain is os.OpenFile without the five system calls by which that tries to make a file pollable.
func openPlain(path string, flags int, mode fs.FileMode) (*os.File, error) {
	fd, err := syscall.Open(path, flags|syscall.O_CLOEXEC, uint32(mode))
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
