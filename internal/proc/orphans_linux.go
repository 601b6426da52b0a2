//go:build !portable

package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// AdoptOrphans keeps every descendant below this process, whichever of them exits. It reports whether the system allows that.
func AdoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// Tethered starts a child in its own group, which is told to end when the thread that started it does.
func Tethered() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
