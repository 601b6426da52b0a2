package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// pipeGrace is how long a child's leftover processes may hold its output open.
const pipeGrace = 2 * time.Second

// run returns an error unless the child gave an answer and ended well. It leaves no process behind.
func (v supervisor) run(ctx context.Context, t *ledger.Task, bounds provider.Bounds, this turn) (provider.Output, error) {
	nothing := this.before
	child, err := v.ChildOf(t.Provider)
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
	launcher := launcher{task: t, providers: v.Providers, store: v.Store, bounds: bounds}
	command, err := launcher.command(ctx, child, v.Binary, this.thread)
	if err != nil {
		return nothing, err
	}
	prompt := this.prompt
	if command.Prompt != nil {
		prompt = command.Prompt(prompt)
	}
	raw := openRawCopy(v.Store.Output(t.ID))
	defer raw.close()

	var stderr proc.Complaint
	output, stdout := io.Pipe()
	cmd := exec.Command(string(t.Provider), command.Args...)
	launcher.place(cmd, command.Env...)
	cmd.Stdin = strings.NewReader(prompt)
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
	go func() {
		proc.BuryOrphans(cmd.Process.Pid)
		exited <- errors.Join(cmd.Wait(), stdout.Close())
	}()

	started, _ := proc.Lookup(cmd.Process.Pid)
	running := runningChild{process: started.Process, reader: child, command: command, dismiss: dismiss, before: this.before}
	progress := v.follow(t, running, lines(output, raw))
	exit := <-exited
	if err := checkTokens(t, progress); err != nil {
		return progress, err
	}
	if errors.Is(context.Cause(ctx), errLingered) {
		// How it took being ended says nothing of its work.
		exit = nil
	}
	return progress, verdict(t.Provider, progress, exit, stderr.String())
}

// verdict says why a task failed, if it did. It never takes exit 0 for success.
func verdict(name session.Provider, p provider.Output, exit error, stderr string) error {
	if errors.Is(exit, exec.ErrWaitDelay) {
		exit = nil
	}
	answered := p.Ended && strings.TrimSpace(p.Answer) != ""
	switch {
	case p.Failure != "":
		return childFailure(p.Failure, p.Cause)
	case exit != nil:
		return childFailure(fmt.Sprintf("%s: %s: %s", name, exit, cmp.Or(stderr, "it gave no reason")), p.Cause)
	case p.Ended && len(p.Unfinished) > 0:
		return cutOff(p.Unfinished)
	case answered:
		return nil
	case len(p.Denied) > 0:
		return fmt.Errorf("%w, after a tool was denied", errNoAnswer)
	case stderr != "":
		return fmt.Errorf("%w: %s", errNoAnswer, stderr)
	}
	return errNoAnswer
}

var errNoAnswer = errors.New("the turn ended with no answer")

// checkTokens fails once a task has spent more than it may.
func checkTokens(t *ledger.Task, p provider.Output) error {
	if t.MaxTokens == 0 || p.Usage.Tokens <= t.MaxTokens {
		return nil
	}
	return failAt(board.FailedAtTokens, fmt.Errorf("it spent %d tokens, past its limit of %d", p.Usage.Tokens, t.MaxTokens))
}

// errCutOff is a failure after which a child's last words are still its result.
var errCutOff = errors.New("the child exited and its background work was cut off")

func cutOff(unfinished []provider.Work) error {
	names := make([]string, len(unfinished))
	for i, work := range unfinished {
		names[i] = cmp.Or(work.Name, work.ID)
	}
	return fmt.Errorf("%w: %s", errCutOff, text.Line(strings.Join(names, "; ")))
}
