package proc

import "strings"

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
