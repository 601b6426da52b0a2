package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"muster/internal/board"
)

// Lookup describes the process pid, if it is alive.
func Lookup(pid int) (Info, bool) {
	// This runs every second for every session, and os.ReadFile makes three times the system calls.
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return Info{}, false
	}
	var buf [1024]byte
	n, err := syscall.Read(fd, buf[:])
	_ = syscall.Close(fd)
	if err != nil {
		return Info{}, false
	}
	return parseStat(pid, buf[:n])
}

// parseStat reads a line of proc_pid_stat(5). The name can hold blanks and brackets.
func parseStat(pid int, stat []byte) (Info, bool) {
	const state, parent, start = 0, 1, 19
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if open < 0 || end < open {
		return Info{}, false
	}
	fields := bytes.Fields(stat[end+1:])
	if len(fields) <= start || fields[state][0] == 'Z' || fields[state][0] == 'X' {
		return Info{}, false
	}
	ppid, _ := strconv.Atoi(string(fields[parent]))
	ticks, _ := strconv.ParseUint(string(fields[start]), 10, 64)
	return Info{Process: board.Process{PID: pid, Start: ticks}, Parent: ppid, Name: string(stat[open+1 : end])}, true
}

// Args returns a process's command line.
func Args(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// PIDs lists every process.
func PIDs() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Mine reports whether a process runs as this user.
func Mine(pid int) bool {
	var stat syscall.Stat_t
	return syscall.Stat("/proc/"+strconv.Itoa(pid), &stat) == nil && int(stat.Uid) == os.Geteuid()
}

// AdoptOrphans keeps every descendant below this process, whichever of them exits.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Tethered starts a child that is told to end when the thread that started it does.
func Tethered() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// StillAlive is Alive at a tenth of the cost, for a process that was alive a
// moment ago: too short a time for its pid to have come round again.
func StillAlive(p board.Process) bool {
	// A zombie has no root. Nor may one see that of a process that guards its memory.
	_, err := syscall.Readlink("/proc/"+strconv.Itoa(p.PID)+"/root", make([]byte, 1))
	return err == nil || Alive(p)
}
