package run

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/worktree"
)

// notCommitted begins the error of a commit that failed.
const notCommitted = "the work could not be committed, and is still"

func commitFailure(t *ledger.Task, cause error) error {
	return fmt.Errorf("%s in %s: %w", notCommitted, t.Worktree, cause)
}

// WorktreeOf returns the worktree of a task that has one. near are further folders in which its repository may now be.
func WorktreeOf(t *ledger.Task, near ...string) (worktree.Worktree, error) {
	w := worktree.Worktree{Path: t.Worktree, GitDir: t.GitDir, Branch: t.Branch, Base: t.Base}
	if t.Changes != nil {
		w.Last = t.Changes.Commit
	}
	here, _ := os.Getwd()
	return w.Locate(slices.Concat([]string{t.Parent.Dir}, near, []string{here})...)
}

// LastCommitted returns the task of t's worktree whose record knows its branch best.
func LastCommitted(l *ledger.Ledger, t *ledger.Task) *ledger.Task {
	sharing := l.InWorktree(t)
	for _, other := range sharing {
		if other.Rebased {
			t = other
		}
	}
	return cmp.Or(ledger.LastWithChanges(sharing), t)
}

// commitWork commits what a task's worktree holds to its branch. It can be repeated.
func commitWork(w worktree.Worktree, t *ledger.Task) (worktree.Work, error) {
	work, err := w.Commit(fmt.Sprintf("%s\n\nMuster-Task: %s", t.Label(), t.ID))
	if err != nil && w.Exists() {
		err = commitFailure(t, err)
	}
	return work, err
}

// noteWork records on a task how its worktree's branch stands.
func noteWork(t *ledger.Task, w worktree.Worktree, work worktree.Work) {
	t.Base = w.Base
	t.Changes = &board.Changes{Base: work.Start, Commit: work.Tip, Files: work.Files, Insertions: work.Insertions,
		Deletions: work.Deletions}
	t.Events = slices.Concat(t.Events, work.Events)
	if w.Exists() {
		t.Notes = work.Notes()
	}
}

// keepWork commits what a task left, once its processes are gone, and returns the edit that records that.
// Call it outside the ledger's lock, and make the edit after the task's own error is set. A failure leaves the files in place.
func keepWork(l *ledger.Ledger, t *ledger.Task) func(*ledger.Task) {
	writesThere := func(other *ledger.Task) bool {
		return other.ID != t.ID && other.Status == ledger.TaskRunning && other.Access.Exceeds(session.Read)
	}
	l.Refresh()
	if t.Worktree == "" || slices.ContainsFunc(l.InWorktree(t), writesThere) {
		// What lies there is that task's, and half done.
		return func(*ledger.Task) {}
	}
	if t.StartsAfter && (worktree.Worktree{GitDir: t.GitDir}).Unstarted() {
		// Its base is yet to be settled.
		return func(*ledger.Task) {}
	}
	var work worktree.Work
	w, err := WorktreeOf(LastCommitted(l, t))
	if err == nil {
		work, err = commitWork(w, t)
	} else {
		err = commitFailure(t, err)
	}
	return func(t *ledger.Task) {
		if err == nil {
			noteWork(t, w, work)
		} else if !strings.Contains(t.Error, err.Error()) {
			t.Error = strings.TrimPrefix(t.Error+"; "+err.Error(), "; ")
		}
	}
}

// CommitLate commits what has come into an ended task's worktree since its end, or was never committed.
func CommitLate(l *ledger.Ledger, t *ledger.Task, w worktree.Worktree) (worktree.Work, error) {
	work, err := commitWork(w, t)
	if t.Changes != nil || t.Status.Active() {
		t = LastCommitted(l, t)
	}
	if err != nil || t.Status.Active() {
		return work, err
	}
	return work, l.Amend(t.Seq, func(t *ledger.Task) {
		noteWork(t, w, work)
		others, _, _ := strings.Cut(t.Error, notCommitted)
		t.Error = strings.TrimSuffix(others, "; ")
	})
}

// KeepAbandonedWork commits for those of the tasks whose supervisors did not live to, as after a reboot.
func KeepAbandonedWork(l *ledger.Ledger, tasks ...*ledger.Task) {
	for _, t := range tasks {
		if t != nil && abandoned(t) {
			endProcesses(t)
			_ = l.Amend(t.Seq, keepWork(l, t)) // The next report tries again.
		}
	}
}

func abandoned(t *ledger.Task) bool {
	stopped := t.Status == ledger.TaskInterrupted || t.Status == ledger.TaskCancelled
	tried := t.Changes != nil || strings.Contains(t.Error, notCommitted)
	if !stopped || tried || t.StartedAt.IsZero() || t.Elsewhere != "" || proc.Alive(t.Supervisor) {
		return false
	}
	return worktree.Worktree{Path: t.Worktree, GitDir: t.GitDir}.Exists()
}

// KeepAbandonedRows does the same for the latest attempt on each row of a group, if there is such a group.
func KeepAbandonedRows(l *ledger.Ledger, group string) {
	if g := l.Group(group); g != nil {
		for _, row := range g.Rows {
			KeepAbandonedWork(l, row.Task())
		}
	}
}
