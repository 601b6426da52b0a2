package proc

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Family is some processes with all that they have started. A process group
// would not do: agents start commands in sessions of their own.
type Family struct {
	// Known are the members found so far. They stay members when their parent exits.
	Known []Process
	// Mark, if set, is an entry of the environment that only members have. It finds those orphaned before they were seen.
	Mark string
	// Spared is the pid of a member that End leaves alone.
	Spared int

	// groups are the process groups that members began, and that still had processes at the last look.
	groups map[int]bool
}

// Refresh adds the members that have started, and drops those that have ended.
// Other tasks' supervisors and waiters are no members, nor is what lies below them.
func (f *Family) Refresh() {
	members := slices.DeleteFunc(slices.Clone(f.Known), func(p Process) bool { return !Alive(p) })
	if len(members)+len(f.groups) == 0 && f.Mark == "" {
		f.Known = nil
		return
	}
	found := map[Process]bool{}
	for _, p := range members {
		found[p] = true
	}
	admit := func(p Process) {
		if !found[p] && !Detached(p.PID) {
			found[p] = true
			members = append(members, p)
		}
	}
	children := map[int][]Process{}
	all := All()
	for _, info := range all {
		// macOS hides the mark in its own programs, but an orphan stays in its group.
		if f.groups[info.Group] {
			admit(info.Process)
		}
		children[info.Parent] = append(children[info.Parent], info.Process)
		if f.Mark != "" && !found[info.Process] && slices.Contains(Environment(info.PID), f.Mark) {
			admit(info.Process)
		}
	}
	// The list grows as it is walked.
	for next := 0; next != len(members); next++ {
		for _, child := range children[members[next].PID] {
			admit(child)
		}
	}
	groups := map[int]bool{}
	for _, info := range all {
		if found[info.Process] && (info.Group == info.PID || f.groups[info.Group]) {
			groups[info.Group] = true
		}
	}
	f.Known, f.groups = members, groups
}

// End asks every member but the caller to end, and after grace makes them.
func (f *Family) End(grace time.Duration) {
	const maxRounds = 10
	signal := syscall.SIGTERM
	for range maxRounds {
		f.Refresh()
		others := slices.DeleteFunc(slices.Clone(f.Known), func(p Process) bool { return p.PID == os.Getpid() || p.PID == f.Spared })
		if len(others) == 0 {
			return
		}
		for _, p := range others {
			Signal(p, signal)
		}
		AwaitExit(grace, others...)
		signal = syscall.SIGKILL
	}
}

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

// SuperviseCommand is the argument that makes muster a task's supervisor.
const SuperviseCommand = "supervise"

// QueuePrefix and a ledger's key, in place of a task's id, make it the waiter for that ledger's queued tasks.
const QueuePrefix = "queue-"

// Detached reports whether a process is a supervisor or a waiter, which outlives whatever started it.
func Detached(pid int) bool {
	args := Args(pid)
	return len(args) == 3 && args[1] == SuperviseCommand && (strings.HasPrefix(args[2], "task-") || strings.HasPrefix(args[2], QueuePrefix))
}

// Supervises returns the id of the task that the process supervises, or "".
func Supervises(pid int) string {
	args := Args(pid)
	if len(args) == 3 && args[1] == SuperviseCommand && strings.HasPrefix(args[2], "task-") {
		return args[2]
	}
	return ""
}
