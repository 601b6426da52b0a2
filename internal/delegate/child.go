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
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/provider"
)

const (
	// maxOutput caps the raw output that is kept. All of it is still read.
	maxOutput = 8 << 20
	// reportEvery bounds the synced writes of a talkative child.
	reportEvery = 500 * time.Millisecond
	// pipeGrace is how long a child's leftover processes may hold its output open.
	pipeGrace = 2 * time.Second
)

// run returns an error unless the child gave an answer and ended well.
func (v supervisor) run(ctx context.Context, t *board.Task) (provider.Progress, error) {
	var nothing provider.Progress
	adopting := proc.AdoptOrphans()
	child, err := v.childOf(t.Provider)
	if err != nil {
		return nothing, err
	}
	launcher := launcher{task: t, providers: v.Providers}
	command, err := launcher.command(ctx, child, v.Binary)
	if err != nil {
		return nothing, err
	}
	prompt, err := os.Open(v.ledger.SideFile(t.Seq, promptFile))
	if err != nil {
		return nothing, err
	}
	defer prompt.Close()
	raw, err := createOutput(v.Store.Output(t.ID))
	if err != nil {
		return nothing, err
	}
	defer raw.Close()

	var stderr proc.Complaint
	output, stdout := io.Pipe()
	cmd := exec.Command(string(t.Provider), command.Args...)
	launcher.place(cmd, command.Env...)
	cmd.Stdin = prompt
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	if err := ctx.Err(); err != nil {
		return nothing, err
	}
	release, err := v.guard(t)
	if err != nil {
		return nothing, err
	}
	defer release()
	if err := cmd.Start(); err != nil {
		return nothing, fmt.Errorf("start %s in %s: %w", t.Provider, t.Dir, err)
	}
	exited := make(chan error, 1)
	go func() { exited <- errors.Join(cmd.Wait(), stdout.Close()) }()
	stopWatching := v.endOnCancel(ctx, t, adopting)
	defer stopWatching()

	started, _ := proc.Lookup(cmd.Process.Pid)
	running := runningChild{process: started.Process, reader: child, command: command}
	progress := v.follow(t, running, lines(output, raw))
	exit := <-exited
	return progress, verdict(t.Provider, progress, exit, stderr.String())
}

func createOutput(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// runningChild is a child that has started, and the means to read it.
type runningChild struct {
	process board.Process
	reader  provider.Child
	command provider.Command
}

func (c runningChild) supplement(progress *provider.Progress) {
	if c.command.Supplement != nil {
		c.command.Supplement(progress)
	}
}

// follow reads the child's output to its end, and keeps the record up to date.
func (v supervisor) follow(t *board.Task, child runningChild, output <-chan []byte) provider.Progress {
	progress := provider.Progress{Dir: t.Dir, Model: t.Model}
	unsaved := true
	report := time.NewTimer(0)
	defer report.Stop()
	for {
		select {
		case line, open := <-output:
			if !open {
				child.supplement(&progress)
				return progress
			}
			child.reader.ReadOutput(&progress, line)
			unsaved = true
		case <-report.C:
			report.Reset(reportEvery)
			if !unsaved {
				continue
			}
			child.supplement(&progress)
			err := amend(v.ledger, t.Seq, func(t *board.Task) {
				noteProgress(t, progress)
				if t.Status.Active() {
					t.Child = child.process
					t.UpdatedAt = time.Now().UTC()
				}
			})
			// If this write fails, the next one or the last says the same and more.
			unsaved = err != nil
		}
	}
}

// noteProgress copies what the child has shown so far into its record.
func noteProgress(t *board.Task, p provider.Progress) {
	t.Thread = cmp.Or(p.Thread, t.Thread)
	t.Model = cmp.Or(p.Model, t.Model)
	t.Preview = cmp.Or(p.Preview, t.Preview)
	t.Tokens = cmp.Or(p.Tokens, t.Tokens)
	t.Denied = p.Denied
}

// lines yields the lines of output, cutting those that are too long, and copies the first of them to raw.
func lines(output io.Reader, raw io.Writer) <-chan []byte {
	out := make(chan []byte, 16)
	go func() {
		defer close(out)
		in := bufio.NewReader(output)
		room := maxOutput
		var line []byte
		for {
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

// verdict says why a task failed, if it did. It never takes exit 0 for success.
func verdict(name board.Provider, p provider.Progress, exit error, stderr string) error {
	if errors.Is(exit, exec.ErrWaitDelay) {
		exit = nil
	}
	answered := p.Ended && strings.TrimSpace(p.Answer) != ""
	switch {
	case p.Failure != "":
		return errors.New(p.Failure)
	case exit != nil:
		return fmt.Errorf("%s: %w: %s", name, exit, cmp.Or(stderr, "it gave no reason"))
	case p.Ended && len(p.Unfinished) > 0:
		return cutOff(p.Unfinished)
	case answered:
		return nil
	case len(p.Denied) > 0:
		return errors.New("the turn ended with no answer, after a tool was denied")
	}
	return errors.New(strings.TrimSuffix("the turn ended with no answer: "+stderr, ": "))
}

// errCutOff is the one failure after which a child's last words are still its result.
var errCutOff = errors.New("the child exited and its background work was cut off")

func cutOff(unfinished []provider.Work) error {
	names := make([]string, len(unfinished))
	for i, work := range unfinished {
		names[i] = cmp.Or(work.Name, work.ID)
	}
	return fmt.Errorf("%w: %s", errCutOff, board.Text(strings.Join(names, "; ")))
}
