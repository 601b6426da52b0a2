package proc

import (
	"os"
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

// EndTree asks root and all below it to end, and after grace makes them. A
// process group would not do: agents start commands in sessions of their own.
// It spares the caller, and other tasks' supervisors with what lies below them.
func EndTree(root board.Process, grace time.Duration) {
	const mostRounds = 10
	signal := syscall.SIGTERM
	doomed := tree(root)
	for round := 0; len(doomed) > 0 && round < mostRounds; round++ {
		for _, p := range doomed {
			Signal(p, signal)
		}
		AwaitExit(grace, doomed...)
		doomed, signal = append(slices.DeleteFunc(doomed, func(p board.Process) bool { return !Alive(p) }), tree(root)...), syscall.SIGKILL
	}
}

func tree(root board.Process) []board.Process {
	if !Alive(root) {
		return nil
	}
	children := map[int][]board.Process{}
	for _, info := range All() {
		children[info.Parent] = append(children[info.Parent], info.Process)
	}
	all := []board.Process{root}
	for i := 0; i < len(all); i++ {
		all = append(all, slices.DeleteFunc(children[all[i].PID], func(p board.Process) bool { return Supervises(p.PID) != "" })...)
	}
	return slices.DeleteFunc(all, func(p board.Process) bool { return p.PID == os.Getpid() })
}
