package vigil

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/board"
	"muster/internal/proc"
)

const (
	changes = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	// zfsMagic is not in the kernel's own headers.
	zfsMagic = 0x2fc12fc1
)

// Vigil watches until it is closed.
type Vigil struct {
	// sources are the inotify instance and the processes' pidfds. Each becomes readable at its first event, and stays so.
	sources []int
	// epoll is readable once any of them is.
	epoll *os.File
	// Nothing tells of a stop but to the parent, so these are asked.
	stops []stop
}

type stop struct {
	status *proc.Status
	was    bool
}

// Keep watches paths for any change, exiting for their exits, and stopping for being stopped or continued.
// A folder's changes include those of its files. A path need not exist, and a process may have exited already.
func Keep(paths []string, exiting, stopping []board.Process) (*Vigil, error) {
	v := &Vigil{}
	if err := errors.Join(v.watchPaths(paths), v.watchExits(exiting), v.watchStops(stopping), v.gather()); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// gather puts the sources behind one file, for which Go can wait without holding a thread.
func (v *Vigil) gather() error {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return fmt.Errorf("epoll: %w", err)
	}
	err = unix.SetNonblock(epoll, true)
	v.epoll = os.NewFile(uintptr(epoll), "epoll")
	for _, fd := range v.sources {
		err = errors.Join(err, unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN}))
	}
	return err
}

func (v *Vigil) watchPaths(paths []string) error {
	inotify, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return fmt.Errorf("inotify: %w", err)
	}
	v.sources = append(v.sources, inotify)
	for _, path := range paths {
		if err := watchNearest(inotify, path); err != nil {
			return fmt.Errorf("watch %s: %w", path, err)
		}
	}
	return nil
}

// watchNearest watches path, or else the folder in which the first missing part of it would appear.
func watchNearest(inotify int, path string) error {
	var system unix.Statfs_t
	err := unix.Statfs(path, &system)
	if (errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ENOTDIR)) && path != filepath.Dir(path) {
		return watchNearest(inotify, filepath.Dir(path))
	}
	if err != nil {
		return err
	}
	if !isLocal(uint32(system.Type)) {
		return errors.New("its file system may be changed from elsewhere")
	}
	_, err = unix.InotifyAddWatch(inotify, path, changes)
	return err
}

func isLocal(magic uint32) bool {
	return slices.Contains([]uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, zfsMagic, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
	}, magic)
}

func (v *Vigil) watchExits(processes []board.Process) error {
	for _, p := range processes {
		if !proc.Alive(p) {
			continue
		}
		pidfd, err := unix.PidfdOpen(p.PID, 0)
		if err != nil {
			return fmt.Errorf("watch process %d: %w", p.PID, err)
		}
		v.sources = append(v.sources, pidfd)
	}
	return nil
}

func (v *Vigil) watchStops(processes []board.Process) error {
	for _, p := range processes {
		status, err := proc.OpenStatus(p.PID)
		if err != nil {
			return err
		}
		v.stops = append(v.stops, stop{status, status.Stopped()})
	}
	return nil
}

// Await returns at the first change or exit, when the vigil is closed, or after a while. Unlike the
// other methods, it may run beside them.
func (v *Vigil) Await(longest time.Duration) {
	conn, err := v.epoll.SyscallConn()
	if err == nil && v.epoll.SetReadDeadline(time.Now().Add(longest)) == nil {
		_ = conn.Read(isReadable) // Disturbed tells what came of it.
	}
}

// Disturbed reports whether anything has happened since Keep. It does not wait.
func (v *Vigil) Disturbed() bool {
	stirred := true
	if conn, err := v.epoll.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { stirred = isReadable(fd) }) // A closed vigil vouches for nothing.
	}
	return stirred || slices.ContainsFunc(v.stops, func(s stop) bool { return s.status.Stopped() != s.was })
}

func isReadable(fd uintptr) bool {
	events, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	// The kernel reports a signal only if nothing is ready.
	return events > 0 || err != nil && !errors.Is(err, unix.EINTR)
}

// Close ends the watches. Nothing was written, so nothing can fail.
func (v *Vigil) Close() {
	_ = v.epoll.Close()
	for _, fd := range v.sources {
		_ = unix.Close(fd)
	}
	for _, s := range v.stops {
		s.status.Close()
	}
	v.sources, v.stops = nil, nil
}
