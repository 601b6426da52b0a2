package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/worktree"
)

// failure is an error whose kind a parent is told.
type failure struct {
	error
	cause board.TaskFailure
}

func failAt(kind board.FailureKind, err error) failure {
	return failure{error: err, cause: board.TaskFailure{Kind: kind}}
}

// childFailure is for what a child has said, or printed as it died.
func childFailure(words string, stated board.TaskFailure) failure {
	cause := provider.CauseOf(words, time.Now())
	cause.Kind = cmp.Or(stated.Kind, cause.Kind)
	if cause.Kind == board.FailedAtUsageLimit {
		cause.ResetsAt = cmp.Or(stated.ResetsAt, cause.ResetsAt)
	}
	return failure{error: errors.New(words), cause: cause}
}

// outcome is how a task's work went.
type outcome struct {
	progress provider.Output
	// changedSettings names the agents' settings that changed in spite of the task's bounds.
	changedSettings string
	// asked means that the child has ended on a question for its parent.
	asked bool
	err   error
}

// work readies a task's worktree and runs its child, within the task's deadline.
func (v supervisor) work(ctx context.Context, t *ledger.Task) (o outcome) {
	if t.Deadline > 0 {
		late := failAt(board.FailedAtDeadline, fmt.Errorf("it ran past its deadline of %s", t.Deadline))
		limited, cancel := context.WithTimeoutCause(ctx, t.Deadline, late)
		defer cancel()
		defer func() {
			if o.err != nil && errors.Is(context.Cause(limited), late) {
				o.err = late
			}
		}()
		ctx = limited
	}
	if err := v.prepare(ctx, t); err != nil {
		return outcome{err: err}
	}
	bounds, err := v.boundsOf(t)
	if err != nil {
		return outcome{err: err}
	}
	removeMountPoints := watchMountPoints(bounds)
	changed := v.watchSettings(t, bounds)
	o = v.converse(ctx, t, bounds)
	if o.err != nil {
		removeMountPoints()
	}
	o.changedSettings = changed()
	return o
}

// converse gives the child its task, and then each failure of the check, as often as the task allows.
func (v supervisor) converse(ctx context.Context, t *ledger.Task, bounds provider.Bounds) (o outcome) {
	next, err := v.firstTurn(t)
	if err != nil {
		return outcome{err: err}
	}
	for retries := t.CheckRetries; ; retries-- {
		o.progress, o.err = v.run(ctx, t, bounds, next)
		if (o.err == nil || errors.Is(o.err, errNoAnswer)) && v.hasAsked() {
			return outcome{progress: o.progress, asked: true}
		}
		if o.err != nil {
			return o
		}
		o.err = v.check(ctx, t)
		failed, didFail := errors.AsType[*worktree.ScriptFailure](o.err)
		if !didFail {
			return o
		}
		o.err = failAt(board.FailedAtCheck, errors.New(failed.Headline()))
		if retries <= 0 || !text.SafeID(o.progress.Thread) {
			return o
		}
		next = turn{prompt: checkPrompt(failed), thread: o.progress.Thread, before: o.progress}
		if err := v.checkWorktree(t); err != nil {
			return outcome{progress: o.progress, err: err}
		}
	}
}

func (v supervisor) hasAsked() bool {
	v.ledger.Refresh()
	t := v.ledger.Task(v.seq)
	return t != nil && t.Question != ""
}

// check runs muster.check on a worktree that holds changes, if the task may edit and the repository has one.
func (v supervisor) check(ctx context.Context, t *ledger.Task) error {
	if t.NoCheck || t.Worktree == "" || !t.Access.Exceeds(session.Read) {
		return nil
	}
	w, err := WorktreeOf(LastCommitted(v.ledger, t))
	if err != nil {
		return err
	}
	script, err := w.CheckScript()
	if err != nil || script.Command == "" {
		return err
	}
	work, err := commitWork(w, t)
	if err != nil || work.Files == 0 && len(work.Left) == 0 {
		return errors.Join(err, v.ledger.Amend(v.seq, func(t *ledger.Task) {
			t.Check = nil
			t.Events = append(t.Events, work.Events...)
		}))
	}
	err = v.ledger.Amend(v.seq, func(t *ledger.Task) {
		t.Check = &board.TaskCheck{State: board.CheckRunning}
		t.Events = append(t.Events, work.Events...)
	})
	if err != nil {
		return err
	}
	result := &board.TaskCheck{State: board.CheckPassed}
	err = v.runCheck(ctx, t, w, script)
	if failed, didFail := errors.AsType[*worktree.ScriptFailure](err); didFail {
		result = &board.TaskCheck{State: board.CheckFailed, ExitCode: failed.ExitCode, Tail: failed.Tail}
	} else if err != nil {
		return err
	}
	return cmp.Or(v.ledger.Amend(v.seq, func(t *ledger.Task) { t.Check = result }), err)
}

func (v supervisor) runCheck(ctx context.Context, t *ledger.Task, w worktree.Worktree, script worktree.Script) error {
	release, err := v.guard(ctx, t)
	if err != nil {
		return err
	}
	defer release()
	// What the child has delegated may go on in the worktree.
	alone := true
	for _, nested := range ledger.Open(v.Store, ledger.KeyOf(v.Store, t.ID)).Tasks() {
		alone = alone && !nested.Status.Active()
	}
	output := v.showing("checking")
	defer output.Close()
	return w.Check(ctx, script, worktree.Checking{Output: output, Env: []string{taskMark(t)}, Alone: alone})
}
