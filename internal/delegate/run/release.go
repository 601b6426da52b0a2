package run

import (
	"path/filepath"
	"slices"
	"time"

	"muster/internal/ledger"
	"muster/internal/store"
)

// isHeld reports whether a ticket waits for other tasks, or for the end of a usage limit. It then has no place and no claims.
func (q queued) isHeld() bool { return len(q.After) > 0 || time.Now().Before(q.NotBefore) }

// forgetReplaced stops taking the earlier attempts of a new ticket's row for reasons to wait, since this one may complete first.
func (w *waiter) forgetReplaced(q queued) {
	if l, t := ledger.Lookup(w.Store, q.ID); t != nil {
		for _, earlier := range l.Attempts(t) {
			delete(w.inQueue, earlier.ID)
		}
	}
}

// release frees the tickets whose predecessors have completed. It reads records only once some task has ended or come, and then
// only for the first of each chain, so that a look costs the same however many wait.
func (w *waiter) release(anyNew bool) error {
	if anyEnded := w.endings.Changed(w.Store.Path(store.Endings, ledger.LatestEnding)); !anyEnded && !anyNew && !w.unsure {
		return nil
	}
	w.unsure = true
	incomplete := map[string]bool{}
	for i := range w.queue {
		q := &w.queue[i]
		if len(q.After) == 0 || slices.ContainsFunc(q.After, func(id string) bool { return w.inQueue[id] || incomplete[id] }) {
			continue
		}
		if err := w.releaseOne(q, incomplete); err != nil {
			return err
		}
	}
	w.unsure = false
	return nil
}

// releaseOne frees a ticket, or notes which of its predecessors are incomplete.
func (w *waiter) releaseOne(q *queued, incomplete map[string]bool) error {
	l, t := ledger.Lookup(w.Store, q.ID)
	if t == nil || t.Status != ledger.TaskPending {
		q.After = nil
		return nil
	}
	// A task whose predecessor has no record fails as it starts.
	predecessors, _ := l.Predecessors(t)
	isFree := true
	for i, before := range predecessors {
		if before.Status != ledger.TaskCompleted {
			incomplete[t.After[i]] = true
			isFree = false
		}
	}
	if !isFree {
		return nil
	}
	if moved := w.followRetry(*t, predecessors); moved != nil {
		if err := w.ledger.SaveTask(moved); err != nil {
			return err
		}
		q.Claims = claims(moved)
	}
	q.After = nil
	return nil
}

// followRetry is for a task that was queued in the worktree of one that has since been retried in another.
// It returns the task in that other worktree, or nil.
func (w *waiter) followRetry(t ledger.Task, predecessors []*ledger.Task) *ledger.Task {
	for i, retry := range predecessors {
		_, named := ledger.Lookup(w.Store, t.After[i])
		if named == nil || t.Continues != "" || t.Worktree != named.Worktree || t.Worktree == "" || retry.Worktree == t.Worktree {
			continue
		}
		t.Dir = filepath.Clean(retry.Dir)
		t.Worktree, t.Branch, t.Base, t.GitDir = retry.Worktree, retry.Branch, retry.Base, retry.GitDir
		return &t
	}
	return nil
}

// untilNextLook is lookEvery, or less if a usage limit ends before that.
func (w *waiter) untilNextLook() time.Duration {
	wait := lookEvery
	now := time.Now()
	for i := range w.queue {
		if at := w.queue[i].NotBefore; at.After(now) {
			wait = min(wait, at.Sub(now))
		}
	}
	return wait
}
