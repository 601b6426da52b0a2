package delegate

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
)

const (
	// maxOutput caps the raw output that is kept. All of it is still read.
	maxOutput = 8 << 20
	// reportEvery bounds the synced writes of a talkative child.
	reportEvery = 500 * time.Millisecond
	// pipeGrace is how long a child's leftover processes may hold its output open.
	pipeGrace = 2 * time.Second
)

// progress is what a child has shown so far.
type progress detector.Stream

// program is one provider's headless agent.
type program interface {
	// command returns the arguments and extra environment that run a task, with
	// its prompt on stdin. muster is this binary, for the child to delegate in turn.
	command(t *board.Task, muster string) (args, env []string, err error)
	// supplement adds what the child's output leaves out.
	supplement(p *progress)
	// resume returns the arguments that reopen a thread in a terminal.
	resume(thread string) []string
}

func programOf(provider board.Provider) program {
	switch provider {
	case board.Claude:
		return claude{}
	case board.Codex:
		return &codex{}
	}
	return &opencode{}
}

// ParentVariables describe the agent or pane that a process was started from, and would mislead a child.
func ParentVariables() []string {
	return []string{
		"TMUX", "TMUX_PANE", "CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID",
		"CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CHILD_NOTES_DIR",
		"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_SANDBOX_NETWORK_DISABLED",
		"OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID",
	}
}

func childCommand(p program, t *board.Task, muster string) (*exec.Cmd, error) {
	args, env, err := p.command(t, muster)
	cmd := exec.Command(string(t.Provider), args...)
	cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = t.Dir, &syscall.SysProcAttr{Setpgid: true}, pipeGrace
	// Environ sets PWD, which opencode believes over its real directory.
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(ParentVariables(), name)
	}), env...)
	cmd.Env = append(cmd.Env, taskMark(t))
	return cmd, err
}

// run returns an error unless the child gave an answer and ended well.
func (v supervisor) run(ctx context.Context, t *board.Task) (progress, error) {
	adopting := proc.AdoptOrphans()
	p := programOf(t.Provider)
	cmd, err := childCommand(p, t, v.Binary)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(v.Store.Output(t.ID)), 0o700)); err != nil {
		return progress{}, err
	}
	prompt, err := os.Open(v.ledger.SideFile(t.Seq, promptFile))
	if err != nil {
		return progress{}, err
	}
	defer prompt.Close()
	raw, err := os.OpenFile(v.Store.Output(t.ID), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return progress{}, err
	}
	defer raw.Close()
	var stderr proc.Complaint
	output, stdout := io.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = prompt, stdout, &stderr
	if err := ctx.Err(); err != nil {
		return progress{}, err
	}
	release, err := v.guard(t)
	if err != nil {
		return progress{}, err
	}
	defer release()
	if err := cmd.Start(); err != nil {
		return progress{}, fmt.Errorf("start %s in %s: %w", t.Provider, t.Dir, err)
	}
	exited := make(chan error, 1)
	go func() { exited <- errors.Join(cmd.Wait(), stdout.Close()) }()
	defer v.endOnCancel(ctx, t, adopting)()
	child, _ := proc.Lookup(cmd.Process.Pid)
	seen := v.follow(t, p, child.Process, lines(output, raw))
	exit := <-exited
	return seen, seen.verdict(t.Provider, exit, stderr.String())
}

// follow reads the child's output to its end, and keeps the record up to date.
func (v supervisor) follow(t *board.Task, p program, child board.Process, output <-chan []byte) progress {
	stream, news := detector.Stream{Provider: t.Provider, Dir: t.Dir, Model: t.Model}, true
	report := time.NewTimer(0)
	defer report.Stop()
	for {
		select {
		case line, open := <-output:
			if !open {
				p.supplement((*progress)(&stream))
				return progress(stream)
			}
			stream.Read(line)
			news = true
		case <-report.C:
			if report.Reset(reportEvery); !news {
				continue
			}
			p.supplement((*progress)(&stream))
			// If this write fails, the next one or the last says the same and more.
			news = amend(v.ledger, t.Seq, func(t *board.Task) {
				if progress(stream).update(t); t.Status.Active() {
					t.Child, t.UpdatedAt = child, time.Now().UTC()
				}
			}) != nil
		}
	}
}

// lines yields the lines of output that are not too long, and copies the first of them to raw.
func lines(output io.Reader, raw io.Writer) <-chan []byte {
	out := make(chan []byte, 16)
	go func() {
		defer close(out)
		in, room := bufio.NewReader(output), maxOutput
		for line := []byte(nil); ; {
			piece, more, err := in.ReadLine()
			if err != nil {
				return
			}
			if len(line) <= disk.MaxLine {
				line = append(line, piece...)
			}
			if more {
				continue
			}
			if len(line) < room {
				n, _ := raw.Write(append(line, '\n')) // A full disk costs the copy, not the task.
				room -= n
			}
			out <- line
			line = nil
		}
	}()
	return out
}

// verdict never takes exit 0 for success.
func (p progress) verdict(provider board.Provider, exit error, stderr string) error {
	if errors.Is(exit, exec.ErrWaitDelay) {
		exit = nil
	}
	switch {
	case p.Failure != "":
		return errors.New(p.Failure)
	case exit != nil:
		return fmt.Errorf("%s: %w: %s", provider, exit, cmp.Or(stderr, "it gave no reason"))
	case (!p.Ended || strings.TrimSpace(p.Answer) == "") && len(p.Denied) > 0:
		return errors.New("the turn ended with no answer, after a tool was denied")
	case !p.Ended || strings.TrimSpace(p.Answer) == "":
		return errors.New(strings.TrimSuffix("the turn ended with no answer: "+stderr, ": "))
	}
	return nil
}
