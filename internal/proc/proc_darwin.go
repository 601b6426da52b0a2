package proc

import (
	"encoding/binary"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"muster/internal/board"
)

// zombie is SZOMB in sys/proc.h.
const zombie = 5

// Lookup describes the process pid, if it is alive.
func Lookup(pid int) (Info, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || k.Proc.P_stat == zombie {
		return Info{}, false
	}
	return Info{
		Process: board.Process{PID: int(k.Proc.P_pid), Start: uint64(k.Proc.P_starttime.Nano())},
		Parent:  int(k.Eproc.Ppid),
		Name:    unix.ByteSliceToString(k.Proc.P_comm[:]),
	}, true
}

// Args returns a process's command line.
func Args(pid int) []string {
	// The answer is argc, the program's path, padding, the arguments, then the environment.
	const argcBytes = 4
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < argcBytes {
		return nil
	}
	_, rest, _ := strings.Cut(string(data[argcBytes:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(data)))]
}

// PIDs lists every process.
func PIDs() []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(all))
	for i := range all {
		pids[i] = int(all[i].Proc.P_pid)
	}
	return pids
}

// Mine reports whether a process runs as this user.
func Mine(pid int) bool {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && int(k.Eproc.Ucred.Uid) == os.Geteuid()
}

// AdoptOrphans does nothing: macOS gives every orphan to launchd.
func AdoptOrphans() error { return nil }

// Tethered starts a child in its own group. macOS cannot tie it to its parent's life.
func Tethered() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// StillAlive is Alive, for a process that was alive a moment ago.
func StillAlive(p board.Process) bool { return Alive(p) }
