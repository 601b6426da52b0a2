package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/tmux"
	"muster/view"
)

// diffWidth is the least in which a diff reads well.
const diffWidth = 100

func (e effects) Diff(card *board.Card, task string) (tea.ExecCommand, error) {
	var patch string
	var err error
	if task != "" {
		patch, err = e.service().Diff(task)
	} else {
		patch, err = git.Review(context.Background(), card.Path)
	}
	if err != nil || patch == "" {
		return nil, err
	}
	command, colour := git.Pager(context.Background())
	text := view.Patch(patch, colour && os.Getenv("NO_COLOR") == "")
	return &pager{command: command, text: text, inPane: e.client == ""}, nil
}

// pager shows a text in the dashboard's own terminal, with a shell command of the user's.
type pager struct {
	command, text string
	inPane        bool
}

// The pager reads the text, and uses the terminal itself for the rest.
func (*pager) SetStdin(io.Reader)  {}
func (*pager) SetStdout(io.Writer) {}
func (*pager) SetStderr(io.Writer) {}

func (p *pager) Run() error {
	terminal := os.Stdout.Fd()
	if width, _, _ := term.GetSize(terminal); p.inPane && width < diffWidth {
		restore := tmux.Here("").Zoom()
		defer restore()
	}
	state, err := term.GetState(terminal)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(terminal, state) }()
	// Without stty, ctrl-c in the pager would end the dashboard too.
	cmd := exec.Command("/bin/sh", "-c", "stty -isig </dev/tty\n"+p.command)
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), "LESS=-R "+os.Getenv("LESS")+" -+F", "LV="+cmp.Or(os.Getenv("LV"), "-c"))
	cmd.Stdin = strings.NewReader(p.paddedText())
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	err = cmd.Run()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return pagerFailure(p.command, exit)
	}
	return err
}

// paddedText is longer than the screen. Many pagers leave at once after a shorter text, which the dashboard would then cover.
func (p *pager) paddedText() string {
	_, height, _ := term.GetSize(os.Stdout.Fd())
	return p.text + strings.Repeat("\n", max(height+1-strings.Count(p.text, "\n"), 0))
}

func pagerFailure(command string, exit *exec.ExitError) error {
	const notFound = 127
	if exit.ExitCode() == notFound {
		return fmt.Errorf("the pager %q was not found", command)
	}
	return fmt.Errorf("the pager %q failed (%w)", command, exit)
}
