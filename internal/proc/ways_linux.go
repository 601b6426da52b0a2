//go:build !portable

package proc

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// AdoptOrphans keeps every descendant below this process, whichever of them exits. It reports whether the system allows that.
func AdoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// BuryOrphans collects each child of this process that exits, until the one with a pid does, which it leaves to be waited for.
// An adopted orphan would otherwise stay a zombie, and a script that waits for its pid to go would wait for ever.
func BuryOrphans(until int) {
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOWAIT, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		pid := int((*childSiginfo)(unsafe.Pointer(&info)).pid)
		if err != nil || pid == until {
			return
		}
		_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil) // After a failure, the next round finds it again.
	}
}

// childSiginfo is the start of a siginfo_t about a child, whose pid unix.Siginfo hides.
type childSiginfo struct {
	_ [3]int32
	// The union that begins with the pid is aligned as a pointer is.
	_   [0]uintptr
	pid int32
}

// Tethered starts a child in its own group, which is told to end when the thread that started it does.
func Tethered() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// nameOf takes the kernel's name, which follows a link's name and a process's title.
func nameOf(_ int, kernels string) string { return kernels }

func hidesEnvironment(int) bool { return false }
