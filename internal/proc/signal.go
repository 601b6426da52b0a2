package proc

import (
	"slices"
	"syscall"
	"time"

	"muster/internal/board"
)

const exitPoll = 10 * time.Millisecond

// Signal signals that very process, and not another that has since got its pid.
func Signal(p board.Process, signal syscall.Signal) {
	if Alive(p) {
		_ = syscall.Kill(p.PID, signal) // It may have just ended.
	}
}

// AwaitExit reports whether the processes all end in time.
func AwaitExit(timeout time.Duration, all ...board.Process) bool {
	for deadline := time.Now().Add(timeout); slices.ContainsFunc(all, Alive); time.Sleep(exitPoll) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
