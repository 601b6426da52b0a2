package delegate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"muster/internal/board"
	"muster/internal/proc"
)

// DetachCommand is the argument that makes muster start a supervisor and exit.
const DetachCommand = "detach"

// self runs this binary under its own name, by which proc.Supervises knows it.
func self(args ...string) (*exec.Cmd, error) {
	path, err := os.Executable()
	return &exec.Cmd{Path: path, Args: append([]string{"muster"}, args...), Dir: "/"}, err
}

// startSupervisor forks twice. A new session is not enough: opencode 1.x ends
// all that descends from its MCP servers.
func startSupervisor(id string) (board.Process, error) {
	cmd, err := self(DetachCommand, id)
	var out []byte
	if err == nil {
		out, err = cmd.Output()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(board.Text(string(exit.Stderr)))
	}
	if err != nil {
		return board.Process{}, fmt.Errorf("start the task's supervisor: %w", err)
	}
	pid, _ := strconv.Atoi(string(out))
	info, alive := proc.Lookup(pid)
	if !alive {
		return board.Process{}, errors.New("the task's supervisor ended as it began")
	}
	return info.Process, nil
}

// Detach starts a task's supervisor and prints its pid.
func Detach(id string, out io.Writer) error {
	cmd, err := self(proc.SuperviseCommand, id)
	if err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err = fmt.Fprint(out, cmd.Process.Pid)
	return err
}
