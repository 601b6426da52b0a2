package disk

import (
	"errors"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// asStored returns a path as the file system spells it. One that was typed may differ in letter case or in its accents' form.
func asStored(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOTDIR) {
		// A file with several links has several names, so only its folder is asked.
		return filepath.Join(asStored(filepath.Dir(path)), filepath.Base(path))
	}
	if err != nil {
		return path
	}
	defer func() { _ = unix.Close(fd) }()
	var stored [unix.PathMax]byte
	//nolint:staticcheck // unix.FcntlInt cannot take a pointer safely.
	if _, _, failed := unix.Syscall(unix.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&stored))); failed != 0 {
		return path
	}
	return unix.ByteSliceToString(stored[:])
}
