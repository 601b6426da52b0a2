package delegate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"muster/internal/proc"
	"muster/internal/text"
)

// DetachCommand is the argument that makes muster start a supervisor and exit.
const DetachCommand = "detach"

// self runs muster by the path that the user knows it by, which outlasts an upgrade.
// What it starts is no part of the task, if any, that the environment comes from.
func (s Service) self(environment []string, args ...string) *exec.Cmd {
	cmd := exec.Command(s.Binary, args...)
	cmd.Dir = "/"
	cmd.Env = slices.DeleteFunc(slices.Clone(environment), func(entry string) bool { return strings.HasPrefix(entry, taskVariable+"=") })
	return cmd
}

// startSupervisor forks twice. A new session is not enough: some agents end
// all that descends from their MCP servers.
func (s Service) startSupervisor(id string, environment []string, stdin io.Reader) (proc.Process, error) {
	cmd := s.self(environment, DetachCommand, id)
	cmd.Stdin = stdin
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(text.Line(string(exit.Stderr)))
	}
	if err != nil {
		return proc.Process{}, fmt.Errorf("start the task's supervisor: %w", err)
	}
	pid, _ := strconv.Atoi(string(out))
	info, alive := proc.Lookup(pid)
	if !alive {
		return proc.Process{}, errors.New("the task's supervisor ended as it began")
	}
	return info.Process, nil
}

// Detach starts a task's supervisor, or a queue's waiter, and prints its pid.
func (s Service) Detach(id string, out io.Writer) error {
	cmd := s.self(os.Environ(), proc.SuperviseCommand, id)
	cmd.Stdin = os.Stdin
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err := fmt.Fprint(out, cmd.Process.Pid)
	return err
}
