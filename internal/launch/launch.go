// Package launch starts and resumes agents for a person: in a window of tmux's, or else in this terminal.
//
//	start.go, resume.go   what is to run, and where
//	launch.go             handing that to a pane
//	pane.go               what happens there: the worktree is prepared, and the process becomes the agent
package launch

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/tmux"
	"muster/internal/worktree"
)

// Command is the argument that makes muster carry out the order that a pane was given.
const Command = "launch"

// handOverWait allows for a pane's start on a busy machine.
const handOverWait = 20 * time.Second

// Launcher starts agents from where its asker is.
type Launcher struct {
	Store     store.Store
	Providers provider.Set
	// Binary is this muster, and Environment what it needs in order to find its files.
	Binary      string
	Environment tmux.Environment
	Asker       tmux.Asker
	// Terminal, if set, lets an agent take this process's place outside tmux. It is called just before.
	Terminal func(Report) error
}

// Report says what was started.
type Report struct {
	Started []Started `json:"started"`
	Notes   []string  `json:"notes,omitempty"`
}

// Started is one agent.
type Started struct {
	Provider session.Provider `json:"provider"`
	Path     string           `json:"path"`
	Branch   string           `json:"branch,omitempty"`
	Pane     string           `json:"pane,omitempty"`
	// Thread is set on one that was resumed.
	Thread string `json:"thread,omitempty"`
	// Window is its window's name.
	Window string `json:"-"`
}

// order is all that a pane needs in order to become an agent.
type order struct {
	// Row stands on the board until the agent has a session. Its Dir is where that runs.
	Row     session.Record `json:"row"`
	Program string         `json:"program"`
	Args    []string       `json:"args"`
	// Environment has a NUL between entries. It need not be UTF-8.
	Environment []byte `json:"environment"`
	// Worktree is prepared first, if there is one.
	Worktree *worktree.Worktree `json:"worktree,omitempty"`
	Prompt   string             `json:"prompt,omitempty"`
}

// newOrder finds the agent on this process's PATH.
func newOrder(name session.Provider, environment []string) (order, error) {
	program, err := exec.LookPath(string(name))
	if err != nil {
		return order{}, fmt.Errorf("%s is not on PATH; install it first", name)
	}
	program, err = filepath.Abs(program)
	row := session.Record{ID: "start-" + strings.ToLower(rand.Text()[:10]), Origin: session.Origin{Provider: name}}
	return order{Row: row, Program: program, Environment: []byte(strings.Join(environment, "\x00"))}, err
}

func (l Launcher) inTmux() bool { return l.Asker.Pane.Server.Socket != "" }

// checkPlace refuses more agents than there is room for outside tmux.
func (l Launcher) checkPlace(count int) error {
	switch {
	case l.inTmux():
		return nil
	case l.Terminal == nil:
		return errors.New("outside tmux there is no window to open; start tmux, or use muster's commands in a terminal")
	case count > 1:
		return errors.New("outside tmux only one agent can run, in this terminal; start tmux first")
	}
	return nil
}

// open hands an order to a pane, and returns that once its row is on the board.
func (l Launcher) open(ctx context.Context, o order, window board.Window, reused string) (pane string, err error) {
	input, err := json.Marshal(o)
	if err != nil {
		return "", err
	}
	job := tmux.Job{Window: window, Pane: reused, Dir: o.Row.Dir, Argv: []string{l.Binary, Command}, Input: input}
	pane, name, err := l.Asker.Start(job, l.Environment)
	if err != nil {
		return "", err
	}
	for began := time.Now(); !disk.Stat(l.Store.Path(store.Starts, o.Row.ID)).Exists(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > handOverWait || ctx.Err() != nil {
			l.Asker.Tmux().DropInput(name)
			return "", fmt.Errorf("muster did not start in the new pane %s; look there for the reason", pane)
		}
	}
	return pane, nil
}

// takeTerminal carries an order out in this process. It returns only if that fails.
func (l Launcher) takeTerminal(ctx context.Context, o order, report Report) error {
	if err := l.Terminal(report); err != nil {
		return err
	}
	return l.carryOut(ctx, o)
}

func (l Launcher) focus(report Report) error {
	if len(report.Started) == 0 {
		return nil
	}
	return tmux.Focus(board.Pane{Server: l.Asker.Pane.Server, ID: report.Started[0].Pane}, l.Asker)
}

func checkDir(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %q", dir)
	}
	return nil
}
