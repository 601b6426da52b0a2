package proc

import "strings"

// SuperviseCommand is the argument that makes muster a task's supervisor.
const SuperviseCommand = "supervise"

// Supervises returns the id of the task that the process supervises, or "".
func Supervises(pid int) string {
	args := Args(pid)
	if len(args) == 3 && args[1] == SuperviseCommand && strings.HasPrefix(args[2], "task-") {
		return args[2]
	}
	return ""
}
