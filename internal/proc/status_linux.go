package proc

import (
	"bytes"
	"fmt"
	"syscall"
)

// Status keeps one process's entry in /proc open, so that asking again is one system call.
type Status struct{ fd int }

// OpenStatus returns the status of the process pid.
func OpenStatus(pid int) (*Status, error) {
	fd, err := syscall.Open(procPath(pid, "stat"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("status of process %d: %w", pid, err)
	}
	return &Status{fd}, nil
}

// Stopped is Info.Stopped as of now. It is false once the process has exited.
func (s *Status) Stopped() bool {
	var buf [128]byte // The state follows the pid and the name.
	n, _ := syscall.Pread(s.fd, buf[:], 0)
	stat := buf[:max(n, 0)]
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" T"))
}

// Close lets the entry go.
func (s *Status) Close() { _ = syscall.Close(s.fd) }
