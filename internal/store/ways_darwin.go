package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// barrier has a file reach the disk before any later write. Sync would flush the disk's whole cache, which takes some 18 ms.
func barrier(f *os.File) error {
	if _, err := unix.FcntlInt(f.Fd(), unix.F_BARRIERFSYNC, 0); err != nil {
		return f.Sync() // Not every file system has barriers.
	}
	return nil
}

func swap(_, _ string) error { return errors.ErrUnsupported }
