package proc

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Lookup describes the process pid, if it is alive.
func Lookup(pid int) (Info, bool) {
	var buf [1024]byte
	return parseStat(pid, readSmall(procPath(pid, "stat"), buf[:]))
}

func procPath(pid int, file string) string { return "/proc/" + strconv.Itoa(pid) + "/" + file }

// readSmall returns the start of a file, or nothing. It runs in every hook and every
// second for every session, and os.ReadFile makes three times the system calls.
func readSmall(path string, buf []byte) []byte {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	n, _ := syscall.Read(fd, buf)
	_ = syscall.Close(fd)
	return buf[:max(n, 0)]
}

// parseStat reads a line of proc_pid_stat(5). The name can hold blanks and brackets.
func parseStat(pid int, stat []byte) (Info, bool) {
	// These count the fields after the name.
	const state, parent, group, terminal, start = 0, 1, 2, 4, 19
	open := bytes.IndexByte(stat, '(')
	end := bytes.LastIndexByte(stat, ')')
	if open < 0 || end < open {
		return Info{}, false
	}
	fields := bytes.Fields(stat[end+1:])
	if len(fields) <= start || fields[state][0] == 'Z' || fields[state][0] == 'X' {
		return Info{}, false
	}
	ppid, _ := strconv.Atoi(string(fields[parent]))
	pgid, _ := strconv.Atoi(string(fields[group]))
	ticks, _ := strconv.ParseUint(string(fields[start]), 10, 64)
	return Info{
		Process:    Process{PID: pid, Start: ticks},
		Parent:     ppid,
		Group:      pgid,
		Name:       nameOf(pid, string(stat[open+1:end])),
		Stopped:    fields[state][0] == 'T',
		NoTerminal: string(fields[terminal]) == "0",
	}, true
}

// Args returns a process's command line.
func Args(pid int) []string { return words(pid, "cmdline") }

// Environment returns the environment that a process was started with.
func Environment(pid int) []string {
	if hidesEnvironment(pid) {
		return nil
	}
	return words(pid, "environ")
}

func words(pid int, file string) []string {
	data, _ := os.ReadFile(procPath(pid, file))
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// StartTime returns when a process began.
func StartTime(p Process) time.Time {
	// USER_HZ is 100 on every architecture that Go supports.
	const tick = 10 * time.Millisecond
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // Every kernel that Go supports has this clock.
	return time.Now().Add(time.Duration(p.Start)*tick - time.Duration(uptime.Nano()))
}

func readMachine() Machine {
	var buf [64]byte
	var m Machine
	m.Host, _ = os.Hostname()
	m.Namespace, _ = os.Readlink("/proc/self/ns/pid")
	m.Boot = string(bytes.TrimSpace(readSmall("/proc/sys/kernel/random/boot_id", buf[:])))
	// machine-id(5) asks that the id itself is not stored elsewhere.
	sum := sha256.Sum256(readSmall("/etc/machine-id", buf[:]))
	m.System = hex.EncodeToString(sum[:4])
	return m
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

// StillAlive is Alive at a tenth of the cost, for a process that was alive a
// moment ago: too short a time for its pid to have come round again.
func StillAlive(p Process) bool {
	// A zombie has no root. Nor may one see that of a process that guards its memory.
	_, err := syscall.Readlink(procPath(p.PID, "root"), make([]byte, 1))
	return err == nil || Alive(p)
}

// Dir returns a process's current directory, or "".
func Dir(pid int) string {
	dir, _ := os.Readlink(procPath(pid, "cwd"))
	return dir
}

// All describes every live process of this user.
func All() []Info {
	var all []Info
	for _, pid := range PIDs() {
		if info, ok := Lookup(pid); ok && Mine(pid) {
			all = append(all, info)
		}
	}
	return all
}
