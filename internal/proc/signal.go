package proc

import (
	"slices"
	"syscall"
	"time"
)

const exitPoll = 10 * time.Millisecond

// Signal signals that very process, and not another that has since got its pid.
func Signal(p Process, signal syscall.Signal) {
	if Alive(p) {
		_ = syscall.Kill(p.PID, signal) // It may have just ended.
	}
}

// AwaitExit reports whether the processes all end in time.
func AwaitExit(timeout time.Duration, all ...Process) bool {
	deadline := time.Now().Add(timeout)
	for slices.ContainsFunc(all, Alive) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(exitPoll)
	}
	return true
}
