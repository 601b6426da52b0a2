package delegate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/proc"
	"muster/internal/store"
)

// notCommitted begins the error of a commit that failed.
const notCommitted = "the work could not be committed, and is still"

// worktreeOf returns the worktree of a task that has one, even if its record names no base or git directory.
func worktreeOf(t *board.Task) (git.Worktree, error) {
	w := git.Worktree{Path: t.Worktree, GitDir: t.GitDir, Branch: t.Branch, Base: t.Base, Filters: t.Filters}
	return w.Recover(t.Parent.Dir)
}

// commitWork commits what a task's worktree holds to its branch, and measures the branch. It can be repeated.
// A worktree that has gone is only measured, and a task with none has no changes.
func commitWork(t *board.Task) (*board.Changes, error) {
	if t.Worktree == "" {
		return nil, nil
	}
	w, err := worktreeOf(t)
	if err == nil && w.Exists() {
		err = w.Commit(fmt.Sprintf("%s\n\nMuster-Task: %s", cmp.Or(t.Title, t.Gist), t.ID))
	}
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w", notCommitted, t.Worktree, err)
	}
	changes, err := w.Changes()
	if err != nil {
		return nil, err
	}
	return &changes, nil
}

// keepWork commits what a task left, once its processes are gone, and returns the edit that records that.
// Call it outside the ledger's lock, and make the edit after the task's own error is set. A failure leaves the files in place.
func keepWork(l *store.Ledger, t *board.Task) func(*board.Task) {
	writesThere := func(other *board.Task) bool {
		return other.ID != t.ID && other.Worktree == t.Worktree && other.Status == board.TaskRunning && other.Access.Exceeds(board.Read)
	}
	l.Refresh()
	if t.Worktree == "" || slices.ContainsFunc(l.Tasks, writesThere) {
		// What lies there is that task's, and half done.
		return func(*board.Task) {}
	}
	changes, err := commitWork(t)
	return func(t *board.Task) {
		t.Changes = cmp.Or(changes, t.Changes)
		if err != nil && !strings.Contains(t.Error, err.Error()) {
			t.Error = strings.TrimPrefix(t.Error+"; "+err.Error(), "; ")
		}
	}
}

// commitLate commits what has come into an ended task's worktree since its end, or was never committed.
func commitLate(l *store.Ledger, t *board.Task) (*board.Changes, error) {
	changes, err := commitWork(t)
	if err != nil || t.Changes != nil || t.Status.Active() {
		return changes, err
	}
	return changes, amend(l, t.Seq, func(t *board.Task) {
		t.Changes = changes
		t.Base = changes.Base
		others, _, _ := strings.Cut(t.Error, notCommitted)
		t.Error = strings.TrimSuffix(others, "; ")
	})
}

// keepAbandonedWork commits for those of the tasks whose supervisors did not live to, as after a reboot.
func keepAbandonedWork(l *store.Ledger, tasks ...*board.Task) {
	for _, t := range tasks {
		if t != nil && abandoned(t) {
			endProcesses(t)
			_ = amend(l, t.Seq, keepWork(l, t)) // The next report tries again.
		}
	}
}

func abandoned(t *board.Task) bool {
	stopped := t.Status == board.TaskInterrupted || t.Status == board.TaskCancelled
	tried := t.Changes != nil || strings.Contains(t.Error, notCommitted)
	if !stopped || tried || t.StartedAt.IsZero() || t.Elsewhere != "" || proc.Alive(t.Supervisor) {
		return false
	}
	return git.Worktree{Path: t.Worktree, GitDir: t.GitDir}.Exists()
}

// keepAbandonedRows does the same for the latest attempt on each row of a group, if there is such a group.
func keepAbandonedRows(l *store.Ledger, group string) {
	if g := l.Group(group); g != nil {
		for _, row := range g.Members {
			keepAbandonedWork(l, row.Task())
		}
	}
}
