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
	// notFound is the shell's exit code for a missing command.
	notFound = 127
	// linkFailed is ssh's own exit code.
	linkFailed = 255
)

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
func (h Host) read(ctx context.Context, command string, onBoard func([]*board.Card)) error {
	// ssh is tethered to the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := exec.CommandContext(ctx, "ssh", h.arguments(command)...)
	output, stdout := io.Pipe()
	var stderr proc.Complaint
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	cmd.SysProcAttr = proc.Tethered()
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- errors.Join(cmd.Wait(), stdout.Close()) }()
	err := h.decode(output, onBoard)
	cancel()
	_ = output.Close()
	return cmp.Or(err, explain(<-exited, stderr.String()))
}

func (h Host) decode(output io.Reader, onBoard func([]*board.Card)) error {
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
		onBoard(cards)
	}
	if lines.Err() != nil {
		return errors.New("its board is larger than 16 MiB")
	}
	return nil
}

// explain turns the way that ssh ended into a cause for the user.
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
