package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"muster/internal/disk"
)

// replace writes outside the watched folders, so that watchers see one event.
func (s Store) replace(path string, data []byte, finish func(*os.File) error, rename func(from, to string) error) error {
	var f *os.File
	err := InDir(s.Dir(scratch), func() (err error) {
		f, err = os.CreateTemp(s.Dir(scratch), "")
		return err
	})
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, finish(f))
	if err == nil {
		err = InDir(filepath.Dir(path), func() error { return rename(f.Name(), path) })
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// swapIntoPlace has the effect of os.Rename, at less cost where the system can exchange two files.
func swapIntoPlace(from, to string) error {
	if swap(from, to) != nil {
		return os.Rename(from, to)
	}
	return os.RemoveAll(from)
}

// Remove deletes the file at path, if there is one.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// InDir runs an operation that needs dir, and makes dir only if that is what it lacked.
func InDir(dir string, operation func() error) error {
	if err := operation(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return operation()
}

// WriteFile replaces a file, so that no reader sees half of it. A crash of the machine may lose it.
func (s Store) WriteFile(path string, data []byte) error {
	return s.replace(path, data, (*os.File).Close, os.Rename)
}

// WriteFileDurably also syncs the file, and every folder that may have been made for it.
func (s Store) WriteFileDurably(path string, data []byte) error {
	dir := filepath.Dir(path)
	highest := dir
	if !disk.Stat(dir).Exists() {
		highest = filepath.Dir(s.Root)
	}
	err := InDir(dir, func() error { return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)) })
	if err != nil {
		return err
	}
	for ; dir != highest; dir = filepath.Dir(dir) {
		if err := syncDir(dir); err != nil {
			return err
		}
	}
	return syncDir(highest)
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
