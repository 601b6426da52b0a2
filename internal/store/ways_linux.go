package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// swap exchanges two files. ext4 starts writing a file out when it is renamed
// over another, which would be the largest cost of a hook; an exchange spares it.
func swap(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// barrier has a file reach the disk before any later write.
func barrier(f *os.File) error { return f.Sync() }
