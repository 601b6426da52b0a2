package run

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

	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// pipeGrace is how long a child's leftover processes may hold its output open.
const pipeGrace = 2 * time.Second

// runWithinBounds is run, and names the agents' settings that changed meanwhile in spite of the task's bounds.
func (v supervisor) runWithinBounds(ctx context.Context, t *ledger.Task) (progress provider.Output, changedSettings string, err error) {
	if err := v.prepare(ctx, t); err != nil {
		return progress, "", err
	}
	bounds, err := v.boundsOf(t)
	if err != nil {
		return progress, "", err
	}
	removeMountPoints := watchMountPoints(bounds)
	changed := v.watchSettings(t, bounds)
	progress, err = v.run(ctx, t, bounds)
	if err != nil {
		removeMountPoints()
	}
	return progress, changed(), err
}

// run returns an error unless the child gave an answer and ended well. It leaves no process behind.
func (v supervisor) run(ctx context.Context, t *ledger.Task, bounds provider.Bounds) (provider.Output, error) {
	var nothing provider.Output
	if err := CheckDir(t.Dir); err != nil {
		return nothing, err
	}
	if err := v.checkWorktree(t); err != nil {
		return nothing, err
	}
	if err := v.takeUp(t); err != nil {
		return nothing, err
	}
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
	command, err := launcher.command(ctx, child, v.Binary)
	if err != nil {
		return nothing, err
	}
	prompt, err := v.prompt(t, command)
	if err != nil {
		return nothing, err
	}
	raw := createRawCopy(v.Store.Output(t.ID))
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
	running := runningChild{process: started.Process, reader: child, command: command, dismiss: dismiss}
	progress := v.follow(t, running, lines(output, raw))
	exit := <-exited
	if errors.Is(context.Cause(ctx), errLingered) {
		// How it took being ended says nothing of its work.
		exit = nil
	}
	return progress, verdict(t.Provider, progress, exit, stderr.String())
}

// prompt returns what the child is to read on stdin.
func (v supervisor) prompt(t *ledger.Task, command provider.Command) (string, error) {
	task, err := os.ReadFile(v.ledger.SideFile(t.Seq, ledger.PromptFile))
	if err != nil {
		return "", err
	}
	toSettle, err := v.mergeParent(t)
	if command.Prompt == nil {
		return string(task) + toSettle, err
	}
	return command.Prompt(string(task) + toSettle), err
}

// verdict says why a task failed, if it did. It never takes exit 0 for success.
func verdict(name session.Provider, p provider.Output, exit error, stderr string) error {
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
	return fmt.Errorf("%w: %s", errCutOff, text.Line(strings.Join(names, "; ")))
}
