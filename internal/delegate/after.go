package delegate

import (
	"fmt"
	"slices"

	"muster/internal/ledger"
)

// withPredecessors returns a request once it is known that it can wait for the tasks in its After. If it says nothing of its place,
// and one of those has a worktree, it gets a new one: nowhere else could it see that work.
func (s Service) withPredecessors(c Caller, l *ledger.Ledger, r Order) (Order, error) {
	var after []string
	for _, id := range r.After {
		if id == "" || slices.Contains(after, id) {
			continue
		}
		before, err := s.awaitable(c, l, id)
		if err != nil {
			return r, fmt.Errorf("after: %w", err)
		}
		after = append(after, id)
		if before.Worktree != "" && r.Isolation == "" && r.WorktreeOf == "" && r.Continue == "" {
			r.Isolation = IsolationWorktree
		}
	}
	r.After = after
	return r, nil
}

// awaitable returns one of the caller's tasks, if a new one in a ledger can wait for it.
func (s Service) awaitable(c Caller, l *ledger.Ledger, id string) (*ledger.Task, error) {
	holder, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return nil, err
	}
	if !s.owns(c, holder, t) {
		return nil, fmt.Errorf("task %s belongs to another thread; take its workflow over first, or leave it out", id)
	}
	switch latest := holder.RowOf(t).Task(); {
	case t.Status == ledger.TaskCompleted && latest.Status != ledger.TaskCancelled:
	case latest.Status == ledger.TaskCancelled && (t.Status != ledger.TaskCompleted || latest.Continues != ""):
		return nil, fmt.Errorf("task %s was cancelled, and will never complete; retry it first, or leave it out", latest.ID)
	case holder.Key != l.Key && latest.Status != ledger.TaskCompleted:
		return nil, fmt.Errorf("task %s was delegated in another conversation than this task's workflow began in; "+
			"wait until it has completed, and delegate this then", id)
	}
	return t, nil
}

// awaitHost keeps a task from starting in a worktree that has yet to be given the work that it is to start from.
// maker is the task that the worktree was made for.
func awaitHost(t, host, maker *ledger.Task) {
	if host.Status.Active() {
		t.After = appendNew(t.After, host.ID)
		return
	}
	// It is a retry, and makes the same start.
	t.After = appendNew(t.After, maker.After...)
	t.StartsAfter, t.From, t.Host = true, maker.From, maker.Host
}

func appendNew(ids []string, more ...string) []string {
	for _, id := range more {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
