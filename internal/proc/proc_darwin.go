package proc

import (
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
	return infoOf(k), true
}

func infoOf(k *unix.KinfoProc) Info {
	return Info{
		Process: board.Process{PID: int(k.Proc.P_pid), Start: uint64(k.Proc.P_starttime.Nano())},
		Parent:  int(k.Eproc.Ppid),
		Name:    unix.ByteSliceToString(k.Proc.P_comm[:]),
	}
}
