// Package tmux is the only part of muster that runs tmux.
//
// A Tmux is one server: it lists panes and clients, binds muster's keys, shows
// messages and awaits visits. An Asker says whose terminal to act on, for Focus,
// OpenWindow and ToggleSidebar. The layout files do the sidebar's arithmetic, without I/O.
package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/text"
)

// timeout keeps a server that hangs from hanging muster.
const timeout = 3 * time.Second

// ErrNoServer is the error when nothing listens on the socket.
var ErrNoServer = errors.New("no tmux server is running")

// Tmux talks to the server on one socket. The empty socket is tmux's default.
type Tmux struct{ Socket string }

// Enclosing returns the server that this process runs under, or the zero Server.
func Enclosing() board.TmuxServer { return parseServer(os.Getenv("TMUX")) }

// ServerIn is Enclosing for another process, which has this environment.
func ServerIn(environment []string) board.TmuxServer {
	for _, entry := range environment {
		if value, found := strings.CutPrefix(entry, "TMUX="); found {
			return parseServer(value)
		}
	}
	return board.TmuxServer{}
}

// parseServer reads $TMUX, which is "socket,pid,session". The socket may itself hold commas.
func parseServer(variable string) board.TmuxServer {
	parts := strings.Split(variable, ",")
	if len(parts) < 3 {
		return board.TmuxServer{}
	}
	pid, _ := strconv.Atoi(parts[len(parts)-2])
	return board.TmuxServer{Socket: strings.Join(parts[:len(parts)-2], ","), PID: pid}
}

// command is one tmux command with its arguments.
type command []string

// run sends commands in one call, and returns what they print.
func (t Tmux) run(commands ...command) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return t.runUntil(ctx, commands...)
}

func (t Tmux) runUntil(ctx context.Context, commands ...command) (string, error) {
	return output(t.process(ctx, commands), commands[0][0])
}

// runFrom sends a command as a program in a pane would.
func (t Tmux) runFrom(pane string, c command) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := t.process(ctx, []command{c})
	cmd.Env = append(os.Environ(), "TMUX_PANE="+pane)
	_, err := output(cmd, c[0])
	return err
}

func (t Tmux) process(ctx context.Context, commands []command) *exec.Cmd {
	// Without -u, tmux replaces all but ASCII in its answers unless the locale is UTF-8.
	args := []string{"-u"}
	if t.Socket != "" {
		args = append(args, "-S", t.Socket)
	}
	for i, c := range commands {
		if i > 0 {
			args = append(args, ";")
		}
		for _, word := range c {
			// A word's last semicolon would end the command.
			if head, ok := strings.CutSuffix(word, ";"); ok {
				word = head + `\;`
			}
			args = append(args, word)
		}
	}
	return exec.CommandContext(ctx, "tmux", args...)
}

// output runs tmux to its end. A failure is reported under the name given.
func output(cmd *exec.Cmd, name string) (string, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err == nil {
		return strings.TrimSuffix(string(out), "\n"), nil
	}
	// tmux has one exit code for every failure.
	said := text.Line(complaint.String())
	switch {
	case errors.Is(err, exec.ErrNotFound), strings.HasPrefix(said, "no server running"),
		strings.HasPrefix(said, "error connecting"), strings.HasPrefix(said, "server exited"):
		return "", ErrNoServer
	case said != "":
		return "", fmt.Errorf("tmux %s: %s", name, said)
	}
	return "", fmt.Errorf("tmux %s: %w", name, err)
}

// Version returns what `tmux -V` prints.
func Version() (string, error) { return Tmux{}.run(command{"-V"}) }

// Environment holds NAME=VALUE entries for the programs that tmux starts for muster.
// tmux would give them the server's environment, which may be older.
type Environment []string

// CurrentEnvironment takes from this process's environment what says where muster
// and the agents keep their files. homeVariables are the agents' own variables for that.
func CurrentEnvironment(homeVariables []string) Environment {
	var env Environment
	for _, name := range append([]string{"HOME", "PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME"}, homeVariables...) {
		value, set := os.LookupEnv(name)
		entry := name + "=" + value
		if set && !slices.Contains(env, entry) {
			env = append(env, entry)
		}
	}
	return env
}

// wrap returns a command line that runs argv with the entries set.
func (e Environment) wrap(argv ...string) []string { return slices.Concat([]string{"env"}, e, argv) }
