package tmux

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/board"
)

// keepShell runs its arguments as a job, and then becomes the user's shell. A job that is suspended is taken up again,
// since the next shell could not.
const keepShell = `set -m; trap : INT; "$@"; while fg >/dev/null 2>&1 || [ $? -gt 128 ]; do :; done; exec "${SHELL:-/bin/sh}"`

// Job is a program to run in the background, in a pane where a shell remains after it.
type Job struct {
	// Window says in which session a new window opens, if that exists, and under what name.
	Window board.Window
	// Pane, if set, is a pane whose program it takes the place of.
	Pane string
	Dir  string
	// Argv is given one more argument, with which the program can TakeInput.
	Argv []string
	// Input may be far longer than a command line of tmux's, and touches no disk.
	Input []byte
}

// Start starts a job on the asker's server. It returns its pane, and the name of its input.
func (a Asker) Start(job Job, env Environment) (pane, input string, err error) {
	if a.Pane.Server.Socket == "" {
		return "", "", errors.New("muster is not running in tmux")
	}
	t := a.Tmux()
	input = "muster-" + rand.Text()
	program := slices.Concat(command{"-c", literal(job.Dir), "--"}, env.wrap("/bin/sh", "-c", keepShell, "muster"), job.Argv,
		command{input})
	commands := []command{{"load-buffer", "-b", input, "-"}}
	if job.Pane != "" {
		commands = append(commands,
			append(command{"respawn-pane", "-k", "-t", job.Pane}, program...),
			command{"display-message", "-p", "-t", job.Pane, "#{pane_id}"})
	} else {
		open := command{"new-window", "-d", "-P", "-F", "#{pane_id}", "-n", literal(job.Window.Name), "-t", a.sessionFor(job.Window) + ":"}
		commands = append(commands, append(open, program...))
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := t.process(ctx, commands)
	cmd.Stdin = bytes.NewReader(job.Input)
	if pane, err = output(cmd, commands[1][0]); err != nil {
		t.DropInput(input)
	} else if job.Pane == "" {
		// Without its mark, the pane is only left open.
		_, _ = t.run(command{"set-option", "-p", "-t", pane, openedOption, hex.EncodeToString([]byte(job.Dir))})
	}
	return pane, input, err
}

// openedOption marks a pane that muster has opened, with the folder that it was for.
const openedOption = "@muster-opened"

// OpenedPane is one that muster has opened for a folder.
type OpenedPane struct {
	Socket, ID, Dir string
	PID             int
}

// OpenedPanes lists them. A server that does not answer has none.
func (t Tmux) OpenedPanes() (panes []OpenedPane) {
	out, _ := t.run(command{"list-panes", "-a", "-F", "#{pane_id} #{pane_pid} #{" + openedOption + "}"})
	for line := range strings.Lines(out) {
		pane := OpenedPane{Socket: t.Socket}
		if _, err := fmt.Sscanf(line, "%s %d %x", &pane.ID, &pane.PID, &pane.Dir); err == nil && !slices.Contains(panes, pane) {
			panes = append(panes, pane)
		}
	}
	return panes
}

// Close ends the pane, and so its window unless that has others.
func (p OpenedPane) Close() error {
	_, err := Tmux{Socket: p.Socket}.run(command{"kill-pane", "-t", p.ID})
	return err
}

// sessionFor returns the id of the session with a window's name for it, or else of the asker's. It is "" for tmux's own choice.
func (a Asker) sessionFor(w board.Window) string {
	panes, _ := a.Tmux().Panes() // Opening the window fails the same way.
	if pane, found := first(panes, func(p Pane) bool { return p.SessionName == w.Session }); found {
		return pane.Session
	}
	if client, err := a.Find(); err == nil && (a.Client != "" || client.Pane == a.Pane.ID) {
		return client.Session
	}
	own, _ := first(panes, func(p Pane) bool { return p.ID == a.Pane.ID })
	return own.Session
}

// TakeInput returns a job's input, once.
func (t Tmux) TakeInput(name string) ([]byte, error) {
	input, err := t.run(command{"save-buffer", "-b", name, "-"}, command{"delete-buffer", "-b", name})
	return []byte(input), err
}

// DropInput removes the input of a job that has not taken it.
func (t Tmux) DropInput(name string) { _, _ = t.run(command{"delete-buffer", "-b", name}) }

// UserDir returns the folder of the pane that the user is in, or has stepped from into the asker's. It is "" if there is none.
func (a Asker) UserDir() string {
	if a.Pane.Server.Socket == "" {
		return ""
	}
	s, err := a.Tmux().readSidebar(nil)
	if err != nil {
		return ""
	}
	current := a.Pane.ID
	if client, err := a.Find(); err == nil && a.Client != "" {
		current = client.Pane
	}
	own, _ := first(s.panes, func(p Pane) bool { return p.ID == current })
	if own.ID != s.Pane {
		return own.Dir
	}
	others := slices.DeleteFunc(s.panes, func(p Pane) bool { return p.Window != own.Window || p.ID == own.ID })
	last, _ := first(others, func(p Pane) bool { return p.previous || p.active })
	return cmp.Or(last.Dir, append(others, own)[0].Dir)
}

// WindowOf returns the names of a pane's window.
func (p Pane) WindowOf() board.Window {
	w := board.Window{Server: p.Server, Session: p.SessionName}
	if !p.namedByTmux {
		w.Name = p.WindowName
	}
	return w
}

// Copy makes a text the latest buffer, which the paste key takes.
func (t Tmux) Copy(text string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := t.process(ctx, []command{{"load-buffer", "-"}})
	cmd.Stdin = strings.NewReader(text)
	_, err := output(cmd, "load-buffer")
	return err
}
