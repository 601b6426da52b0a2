package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/charmbracelet/x/term"

	"muster/internal/tmux"
)

// ownTerminal is for a command of the dashboard's that finds the terminal by itself.
type ownTerminal struct{}

func (ownTerminal) SetStdin(io.Reader) {}

func (ownTerminal) SetStdout(io.Writer) {}

func (ownTerminal) SetStderr(io.Writer) {}

// wideEnough is the least width in which a diff reads well.
const wideEnough = 100

// inTerminal runs a shell command of the user's, such as their pager, in the dashboard's terminal. A narrow pane is zoomed meanwhile.
func inTerminal(cmd *exec.Cmd, role, command string, inPane bool) error {
	const notFound = 127
	terminal := os.Stdout.Fd()
	if width, _, _ := term.GetSize(terminal); inPane && width < wideEnough {
		restore := tmux.Here("").Zoom()
		defer restore()
	}
	state, err := term.GetState(terminal)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(terminal, state) }()
	// Without stty, ctrl-c there would end the dashboard too.
	cmd.Args[2] = "stty -isig </dev/tty\n" + cmd.Args[2]
	cmd.Dir = "/"
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	err = cmd.Run()
	switch exit, failed := errors.AsType[*exec.ExitError](err); {
	case !failed:
		return err
	case exit.ExitCode() == notFound:
		return fmt.Errorf("%s %q was not found", role, command)
	}
	return fmt.Errorf("%s %q failed (%w)", role, command, err)
}
