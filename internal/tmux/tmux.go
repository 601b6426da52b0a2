// Package tmux is the only part of muster that runs tmux.
package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
)

// timeout keeps a server that hangs from hanging muster.
const timeout = 3 * time.Second

// ErrNoServer is the error when nothing listens on the socket.
var ErrNoServer = errors.New("no tmux server")

// Tmux talks to the server on one socket. The empty socket is tmux's default.
type Tmux struct{ Socket string }

// Enclosing returns the server that this process runs under, or the zero Server.
func Enclosing() board.Server {
	// $TMUX is "socket,pid,session", and the socket may itself hold commas.
	parts := strings.Split(os.Getenv("TMUX"), ",")
	if len(parts) < 3 {
		return board.Server{}
	}
	pid, _ := strconv.Atoi(parts[len(parts)-2])
	return board.Server{Socket: strings.Join(parts[:len(parts)-2], ","), PID: pid}
}

// command is one tmux command with its arguments.
type command []string

// run sends commands in one call, and returns what they print.
func (t Tmux) run(commands ...command) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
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
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "tmux", args...)
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	out, err := cmd.Output()
	if err == nil {
		return strings.TrimSuffix(string(out), "\n"), nil
	}
	// tmux has one exit code for every failure.
	said := board.Text(complaint.String())
	switch {
	case errors.Is(err, exec.ErrNotFound), strings.HasPrefix(said, "no server running"), strings.HasPrefix(said, "error connecting"):
		return "", ErrNoServer
	case said != "":
		return "", fmt.Errorf("tmux %s: %s", commands[0][0], said)
	}
	return "", fmt.Errorf("tmux %s: %w", commands[0][0], err)
}

// table runs a listing command and returns the given formats for each item.
// Only the last may hold a tab.
func (t Tmux) table(list command, formats ...string) ([][]string, error) {
	out, err := t.run(append(list, "-F", "#{"+strings.Join(formats, "}\t#{")+"}"))
	var rows [][]string
	for line := range strings.SplitSeq(out, "\n") {
		if row := strings.SplitN(line, "\t", len(formats)); len(row) == len(formats) {
			rows = append(rows, row)
		}
	}
	return rows, err
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

// Version returns what `tmux -V` prints.
func Version() (string, error) { return Tmux{}.run(command{"-V"}) }
