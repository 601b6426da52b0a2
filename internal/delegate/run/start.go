package run

import (
	"errors"
	"fmt"
	"slices"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/worktree"
)

// FreezeParent returns a commit of the working tree that a task's new worktree is to start from, and what that lacks.
// head is that tree's last commit.
func (r Runner) FreezeParent(t *ledger.Task, head string) (commit string, left []worktree.Left, err error) {
	from := worktree.Checkout(t.From)
	if t.Host != "" {
		_, host, err := ledger.Find(r.Store, t.Host)
		if err != nil {
			return "", nil, err
		}
		if from, err = WorktreeOf(host); err != nil {
			return "", nil, err
		}
	}
	return from.Freeze(head)
}

// startAfter moves the base of a task's new worktree to the parent's tree as it now is, with the work that the task comes after.
func (v supervisor) startAfter(t *ledger.Task, w worktree.Worktree) (_ worktree.Worktree, err error) {
	if t.From != "" {
		head := git.At(t.From).CommitOf("HEAD")
		if head == "" {
			return w, fmt.Errorf("%s, from which the worktree is to start, has gone or has no commit", t.From)
		}
		if w.Base, _, err = v.FreezeParent(t, head); err != nil {
			return w, err
		}
	}
	if t.Brings, err = v.workBefore(t, w); err != nil {
		return w, err
	}
	predecessors, err := v.PredecessorsIn(t.From, t.Brings)
	if err != nil {
		return w, err
	}
	w.Base, err = w.BaseAfter(predecessors)
	if refusal, refused := errors.AsType[*worktree.Refusal](err); refused {
		i := slices.IndexFunc(predecessors, func(p worktree.Predecessor) bool { return p.Path == refusal.Predecessor })
		return w, failAt(board.FailedAtConflict, fmt.Errorf("the work of %s conflicts with the rest of its start in %s; "+
			"apply the tasks that it comes after, have that settled, and delegate it again", t.Brings[i].Task,
			worktree.Named(refusal.Paths)))
	}
	if err != nil {
		return w, err
	}
	t.Base = w.Base
	t.Rebased = true
	// The record comes first: a branch that is ahead of its base would count as the task's own work.
	err = v.ledger.Amend(v.seq, func(record *ledger.Task) {
		record.Base = t.Base
		record.Brings = t.Brings
		record.Rebased = true
	})
	if err != nil {
		return w, err
	}
	return w, w.MoveToBase()
}

// workBefore returns the work in w's repository that a task comes after, with all that that came after, oldest first.
func (v supervisor) workBefore(t *ledger.Task, w worktree.Worktree) (all []ledger.Brought, err error) {
	predecessors, err := v.ledger.Predecessors(t)
	if err != nil {
		return nil, err
	}
	guarded := []string{t.Host}
	for _, before := range predecessors {
		if before.Worktree == "" {
			continue
		}
		holder := ledger.Open(v.Store, ledger.KeyOfTask(before.ID))
		last := LastCommitted(holder, before)
		if last.Changes == nil {
			return nil, fmt.Errorf("the work of %s, which it comes after, is on no branch: %s", before.ID, before.Error)
		}
		if theirs, err := WorktreeOf(last); err != nil || !theirs.Shares(w.Path) {
			continue
		}
		all = append(all, holder.BringsOf(before)...)
		if last.Changes.Files > 0 {
			all = append(all, ledger.Brought{Task: holder.InWorktree(last)[0].ID, Tip: last.Changes.Commit})
			guarded = append(guarded, last.ID)
		}
	}
	return latestOfEach(all), v.checkSettingsOf(t, guarded)
}

// latestOfEach keeps each worktree's first place in a list, with the last commit that is named for it.
func latestOfEach(all []ledger.Brought) (each []ledger.Brought) {
	places := map[string]int{}
	for _, work := range all {
		if i, seen := places[work.Task]; seen {
			each[i] = work
		} else {
			places[work.Task] = len(each)
			each = append(each, work)
		}
	}
	return each
}

// checkSettingsOf keeps an agent's task from starting on settings that children have changed in the worktrees of some tasks.
func (v supervisor) checkSettingsOf(t *ledger.Task, ids []string) error {
	for _, id := range ids {
		if _, other := ledger.Lookup(v.Store, id); other != nil && !t.ByPerson {
			if err := v.CheckSettingsAmong(worktree.Worktree.Touched, other); err != nil {
				return err
			}
		}
	}
	return nil
}

// PredecessorsIn returns some tasks' work, with what of it was applied to the working tree at top.
func (r Runner) PredecessorsIn(top string, brings []ledger.Brought) (all []worktree.Predecessor, err error) {
	for _, work := range brings {
		l, t, err := ledger.Find(r.Store, work.Task)
		if err != nil {
			return nil, err
		}
		w, err := WorktreeOf(LastCommitted(l, t), top)
		if err != nil {
			return nil, err
		}
		applied, err := r.Store.Applied(t.Worktree)
		if err != nil {
			return nil, err
		}
		all = append(all, worktree.Predecessor{Worktree: w, Tip: work.Tip, Applied: applied.To(top)})
	}
	return all, nil
}
