package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
)

const (
	// reportEvery bounds the synced writes of a talkative child.
	reportEvery = 500 * time.Millisecond
	// pipeGrace is how long a child's leftover processes may hold its output open.
	pipeGrace = 2 * time.Second
)

// run returns an error unless the child gave an answer and ended well. It leaves no process behind.
func (v supervisor) run(ctx context.Context, t *board.Task) (provider.Progress, error) {
	var nothing provider.Progress
	if err := checkDir(t.Dir); err != nil {
		return nothing, err
	}
	if err := v.checkWorktree(t); err != nil {
		return nothing, err
	}
	if err := v.takeUp(t); err != nil {
		return nothing, err
	}
	child, err := v.childOf(t.Provider)
	if err != nil {
		return nothing, err
	}
	ctx, dismiss := context.WithCancelCause(ctx)
	defer dismiss(nil)
	release, err := v.guard(ctx, t)
	if err != nil {
		return nothing, err
	}
	defer release()
	launcher := launcher{task: t, providers: v.Providers, store: v.Store}
	command, err := launcher.command(ctx, child, v.Binary)
	if err != nil {
		return nothing, err
	}
	prompt, err := openPrompt(v.ledger.SideFile(t.Seq, store.PromptFile), command)
	if err != nil {
		return nothing, err
	}
	defer func() { _ = prompt.Close() }()
	raw := createRawCopy(v.Store.Output(t.ID))
	defer raw.close()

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
	if err := cmd.Start(); err != nil {
		return nothing, fmt.Errorf("start %s in %s: %w", t.Provider, t.Dir, err)
	}
	if ctx.Err() != nil {
		// It has started too late for the guard to see it.
		_ = cmd.Process.Kill()
	}
	exited := make(chan error, 1)
	go func() { exited <- errors.Join(cmd.Wait(), stdout.Close()) }()

	started, _ := proc.Lookup(cmd.Process.Pid)
	running := runningChild{process: started.Process, reader: child, command: command, dismiss: dismiss}
	progress := v.follow(t, running, lines(output, raw))
	exit := <-exited
	if errors.Is(context.Cause(ctx), errLingered) {
		// How it took being ended says nothing of its work.
		exit = nil
	}
	return progress, verdict(t.Provider, progress, exit, stderr.String())
}

// openPrompt returns what the child is to read on stdin.
func openPrompt(path string, command provider.Command) (io.ReadCloser, error) {
	if command.Prompt == nil {
		return os.Open(path)
	}
	task, err := os.ReadFile(path)
	return io.NopCloser(strings.NewReader(command.Prompt(string(task)))), err
}

// errLingered is why a child that has finished is ended.
var errLingered = errors.New("the child did not exit")

// runningChild is a child that has started, and the means to read it.
type runningChild struct {
	process board.Process
	reader  provider.Child
	command provider.Command
	// dismiss ends it, with all that it has started.
	dismiss context.CancelCauseFunc
}

func (c runningChild) supplement(progress *provider.Progress) {
	if c.command.Supplement != nil {
		c.command.Supplement(progress)
	}
}

// follow reads the child's output to its end, and keeps the record up to date.
func (v supervisor) follow(t *board.Task, child runningChild, output <-chan []byte) provider.Progress {
	progress := provider.Progress{Dir: t.Dir, Model: t.Model}
	progress.Earlier = earlierUsage(v.ledger, t)
	child.supplement(&progress)
	var deadline exitDeadline
	savedAnswer := ""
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
			deadline.update(progress)
			unsaved = true
		case <-deadline.passed:
			child.dismiss(errLingered)
		case <-report.C:
			report.Reset(reportEvery)
			if !unsaved {
				continue
			}
			child.supplement(&progress)
			// An answer that is saved now outlasts this process.
			newAnswer := progress.Resting && progress.Answer != savedAnswer
			if newAnswer && v.ledger.SaveSideFile(t.Seq, store.ResultFile, progress.Answer) == nil {
				savedAnswer = progress.Answer
			}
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
	t.Context = p.Context.Or(t.Context)
	t.Usage = p.Usage
	t.ThreadUsage = p.Total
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
