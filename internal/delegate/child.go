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
	// its prompt on stdin. It returns an error if the task's access cannot be enforced.
	command(ctx context.Context, l launch) (args, env []string, err error)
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

func childCommand(ctx context.Context, p program, l launch) (*exec.Cmd, error) {
	if !slices.Contains(board.AccessLevels(), l.Access) {
		return nil, l.unenforceable(errors.New("this muster knows no such level"))
	}
	args, env, err := p.command(ctx, l)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(string(l.Provider), args...)
	l.place(cmd, env...)
	return cmd, nil
}

// run returns an error unless the child gave an answer and ended well.
func (v supervisor) run(ctx context.Context, t *board.Task) (progress, error) {
	adopting := proc.AdoptOrphans()
	p := programOf(t.Provider)
	cmd, err := childCommand(ctx, p, launch{Task: t, muster: v.Binary})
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
