package proc

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are SSTOP and SZOMB in sys/proc.h.
const (
	stopped = 4
	zombie  = 5
)

// Lookup describes the process pid, if it is alive.
func Lookup(pid int) (Info, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || k.Proc.P_stat == zombie {
		return Info{}, false
	}
	return describe(k), true
}

func describe(k *unix.KinfoProc) Info {
	pid := int(k.Proc.P_pid)
	return Info{
		Process:    Process{PID: pid, Start: uint64(k.Proc.P_starttime.Nano())},
		Parent:     int(k.Eproc.Ppid),
		Group:      int(k.Eproc.Pgid),
		Name:       nameOf(pid, unix.ByteSliceToString(k.Proc.P_comm[:])),
		Stopped:    k.Proc.P_stat == stopped,
		NoTerminal: k.Eproc.Tdev == -1 || k.Eproc.Tpgid == 0,
	}
}

// All describes every live process of this user. It asks once, since the kernel walks its whole list even for one pid.
func All() (all []Info) {
	list, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for i := range list {
		if list[i].Proc.P_stat != zombie {
			all = append(all, describe(&list[i]))
		}
	}
	return all
}

// Args returns a process's command line.
func Args(pid int) []string {
	args, _ := argsAndEnvironment(pid)
	return args
}

// Environment returns the environment that a process was started with. macOS hides that of its own programs.
func Environment(pid int) []string {
	_, environment := argsAndEnvironment(pid)
	return environment
}

func argsAndEnvironment(pid int) (args, environment []string) {
	// The answer is argc, the program's path, padding, the arguments, then the environment.
	const argcBytes = 4
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < argcBytes {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[argcBytes:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	argc := min(len(words), int(binary.NativeEndian.Uint32(data)))
	return words[:argc], words[argc:]
}

// StartTime returns when a process began.
func StartTime(p Process) time.Time { return time.Unix(0, int64(p.Start)) }

func readMachine() Machine {
	var m Machine
	m.Host, _ = os.Hostname()
	m.Boot, _ = unix.Sysctl("kern.bootsessionuuid")
	var id [16]byte
	var wait unix.Timespec
	//nolint:staticcheck // Without cgo there is no other way to gethostuuid(2).
	if _, _, failed := unix.Syscall(unix.SYS_GETHOSTUUID, uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&wait)), 0); failed == 0 {
		sum := sha256.Sum256(id[:])
		m.System = hex.EncodeToString(sum[:4])
	}
	return m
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

// StillAlive is Alive, for a process that was alive a moment ago.
func StillAlive(p Process) bool { return Alive(p) }

// Dir returns a process's current directory, or "".
func Dir(pid int) string {
	// These are PROC_INFO_CALL_PIDINFO, PROC_PIDVNODEPATHINFO and the layout of proc_vnodepathinfo, in sys/proc_info.h.
	const pidInfo, vnodePaths, pathAt, pathBytes = 2, 9, 152, 1024
	var info [2 * (pathAt + pathBytes)]byte
	//nolint:staticcheck // Without cgo there is no other way to proc_pidinfo.
	_, _, failed := unix.Syscall6(unix.SYS_PROC_INFO, pidInfo, uintptr(pid), vnodePaths, 0, uintptr(unsafe.Pointer(&info)),
		uintptr(len(info)))
	if failed != 0 {
		return ""
	}
	return unix.ByteSliceToString(info[pathAt : pathAt+pathBytes])
}
