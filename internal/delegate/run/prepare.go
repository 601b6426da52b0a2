package run

import (
	"context"
	"fmt"
	"time"

	"muster/internal/ledger"
	"muster/internal/text"
	"muster/internal/worktree"
)

// prepare readies a task's worktree, unless that has been done.
func (v supervisor) prepare(ctx context.Context, t *ledger.Task) error {
	if t.Worktree == "" || !(worktree.Worktree{GitDir: t.GitDir}).Unprepared() {
		return nil
	}
	w, err := WorktreeOf(LastCommitted(v.ledger, t))
	if err == nil && t.StartsAfter && w.Unstarted() {
		w, err = v.startAfter(t, w)
	}
	if err != nil {
		return err
	}
	release, err := v.guard(ctx, t)
	if err != nil {
		return err
	}
	defer release()
	output := v.showing("preparing")
	defer output.Close()
	if err := w.Prepare(ctx, worktree.Preparation{Output: output, Env: []string{taskMark(t)}, SkipSetup: t.NoSetup}); err != nil {
		return fmt.Errorf("its worktree could not be prepared, so no agent was started: %w", err)
	}
	return nil
}

// showing keeps the task's preview at what it is doing, and the latest line of that's output.
func (v supervisor) showing(doing string) *text.LastLine {
	return text.FollowLastLine(reportEvery, func(line string, open bool) {
		_ = v.ledger.AmendProgress(v.seq, func(t *ledger.Task) { // The next line says more.
			t.Preview = ""
			if open && t.Status.Active() {
				t.Preview = text.Labelled(doing, line)
				t.UpdatedAt = time.Now().UTC()
			}
		})
	})
}
