// Package remote shows another host's board, by running muster there over the user's own ssh.
package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
)

const (
	// maxDocument is several times a board of 10,000 agents.
	maxDocument = 16 << 20
	onceTimeout = 20 * time.Second
	firstRetry  = time.Second
	lastRetry   = 30 * time.Second
	// notFound is the shell's exit code for a missing command, and linkFailed is ssh's own.
	notFound, linkFailed = 127, 255
)

// Host is a destination as ssh takes it.
type Host string

// ParseHost accepts only what cannot be taken for an option.
func ParseHost(name string) (Host, error) {
	if !regexp.MustCompile(`^[\w\[][\w.@:%+\[\]-]{0,99}$`).MatchString(name) {
		return "", fmt.Errorf("%q is not an ssh host; give NAME or USER@NAME, and put any options in ~/.ssh/config", name)
	}
	return Host(name), nil
}

// Report is what is known of a host. With a Fault, the cards are stale.
type Report struct {
	Host  Host
	Cards []*board.Card
	Fault error
}

// Once asks the host for its board.
func (h Host) Once(ctx context.Context) Report {
	ctx, cancel := context.WithTimeout(ctx, onceTimeout)
	defer cancel()
	r := Report{Host: h}
	heard := false
	err := h.read(ctx, "muster status --json", func(cards []*board.Card) { r.Cards, heard = cards, true })
	if !heard {
		r.Fault = cmp.Or(err, errors.New("muster there printed no board"))
	}
	return r
}

// Watch reports each change, and reconnects with back-off, until ctx ends.
func (h Host) Watch(ctx context.Context, out chan<- Report) {
	var last []*board.Card
	report := func(r Report) {
		select {
		case out <- r:
		case <-ctx.Done():
		}
	}
	for pause := firstRetry; ctx.Err() == nil; pause = min(2*pause, lastRetry) {
		began := time.Now()
		err := h.read(ctx, "muster status --json --watch", func(cards []*board.Card) {
			last = cards
			report(Report{Host: h, Cards: cards})
		})
		report(Report{h, stale(last), cmp.Or(err, errors.New("the link closed"))})
		if time.Since(began) > lastRetry {
			pause = firstRetry
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func stale(cards []*board.Card) []*board.Card {
	marked := make([]*board.Card, len(cards))
	for i, card := range cards {
		marked[i] = new(*card)
		marked[i].Stale = true
	}
	return marked
}

// Dismiss hides something on the host, or with undo brings it back.
func (h Host) Dismiss(ctx context.Context, id string, undo bool) error {
	if !validID(id) {
		return fmt.Errorf("%q is not an id", id)
	}
	ctx, cancel := context.WithTimeout(ctx, onceTimeout)
	defer cancel()
	if undo {
		id = "--undo " + id
	}
	if err := h.read(ctx, "muster dismiss "+id, func([]*board.Card) {}); err != nil {
		return fmt.Errorf("%s: %w", h, err)
	}
	return nil
}

// arguments returns ssh's arguments for a command, which must hold no quote.
func (h Host) arguments(command string) []string {
	// A shell that is not interactive often lacks the folders that people install into.
	const path = `PATH="$PATH:$HOME/.local/bin:$HOME/go/bin:/usr/local/bin:/opt/homebrew/bin"`
	return []string{
		// ssh may not ask questions: the dashboard has the terminal.
		"-T", "-o", "BatchMode=yes",
		"-o", "ConnectTimeout=10", "-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=2",
		// As the control master, this link would take the user's own sessions down with it. It still uses theirs.
		"-o", "ControlMaster=no",
		"-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none",
		"--", string(h), "sh -c '" + path + "; exec " + command + "'",
	}
}

// read runs a command on the host and passes on each board that it prints.
func (h Host) read(ctx context.Context, command string, each func([]*board.Card)) error {
	// ssh is tethered to the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := exec.CommandContext(ctx, "ssh", h.arguments(command)...)
	output, stdout := io.Pipe()
	var stderr proc.Complaint
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = stdout, &stderr, proc.Tethered(), time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- errors.Join(cmd.Wait(), stdout.Close()) }()
	err := h.decode(output, each)
	cancel()
	_ = output.Close()
	return cmp.Or(err, explain(<-exited, stderr.String()))
}

func (h Host) decode(output io.Reader, each func([]*board.Card)) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxDocument)
	for lines.Scan() {
		// A login script may print too.
		if !bytes.HasPrefix(lines.Bytes(), []byte("{")) {
			continue
		}
		cards, err := h.Parse(lines.Bytes())
		if err != nil {
			return err
		}
		each(cards)
	}
	if lines.Err() != nil {
		return errors.New("its board is larger than 16 MiB")
	}
	return nil
}

func explain(err error, stderr string) error {
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case !exited:
		return nil
	case exit.ExitCode() == notFound:
		return errors.New("muster is not on its PATH")
	case exit.ExitCode() < 0:
		return errors.New("the link was cut")
	case exit.ExitCode() == linkFailed:
		return errors.New(cmp.Or(strings.TrimPrefix(stderr, "ssh: "), "the link was cut"))
	}
	// What a remote program says may name its paths.
	return fmt.Errorf("muster there failed: %s", regexp.MustCompile(`\S*/`).ReplaceAllString(stderr, ""))
}
