package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"muster/internal/delegate/run"
	"muster/internal/ledger"
	"muster/internal/text"
)

// admitFollowUp returns the task that a request to continue comes to. It is admitted
// like any other, with what it leaves unsaid taken from the task that it follows.
func (s Service) admitFollowUp(c Caller, r Order) (*ledger.Task, error) {
	earlier, err := s.continuable(c, r.Continue)
	if err != nil {
		return nil, err
	}
	if err := r.fits(earlier); err != nil {
		return nil, err
	}
	gitDir := ""
	if earlier.Worktree != "" {
		w, err := presentWorktree(earlier, c.dir)
		if err != nil {
			return nil, err
		}
		gitDir = w.GitDir
	}
	c.dir = earlier.Dir
	c.provider = earlier.Provider
	if c.person || c.access.Exceeds(earlier.Access) {
		c.access = earlier.Access
	}
	r.Model = cmp.Or(r.Model, earlier.AskedModel)
	r.Effort = cmp.Or(r.Effort, earlier.Effort)
	r.DeadlineMs = cmp.Or(r.DeadlineMs, earlier.Deadline.Milliseconds())
	r.MaxTokens = cmp.Or(r.MaxTokens, earlier.MaxTokens)
	r.Check = cmp.Or(r.Check, new(!earlier.NoCheck))
	if len(r.Fallback) == 0 {
		r.Fallback = slices.Clone(earlier.Fallback)
	}
	t, err := s.admit(c, r)
	if err != nil {
		return nil, err
	}
	if err := s.checkSettingsOnDisk(c, earlier); err != nil {
		return nil, err
	}
	t.Continues = earlier.ID
	t.Thread = earlier.Thread
	t.Title = cmp.Or(t.Title, earlier.Title)
	t.Worktree = earlier.Worktree
	t.Branch = earlier.Branch
	t.Base = earlier.Base
	t.GitDir = gitDir
	t.Host = earlier.Host
	t.Guarded = run.HostOf(earlier) != "" && !c.person
	return t, nil
}

// onItsRow places a follow-up's request in the group of the task that it continues. Other requests stay as they are.
func (s Service) onItsRow(r Order) (Order, error) {
	if r.Continue == "" {
		return r, nil
	}
	_, earlier, err := ledger.Find(s.Store, r.Continue)
	if err != nil {
		return r, err
	}
	row := earlier.Workflow
	if r.Workflow != nil && (row == nil || r.Workflow.ID != row.ID) {
		return r, errors.New("a follow-up stays on the row of the task that it continues, outside that workflow; leave out workflow")
	}
	if row != nil {
		w := *cmp.Or(r.Workflow, &Workflow{ID: row.ID})
		w.Key = row.Key
		w.Phase = cmp.Or(w.Phase, &Phase{Index: row.Phase.Index})
		r.Workflow = &w
	}
	return r, nil
}

// continuable returns one of the caller's tasks, if its conversation can be taken up.
func (s Service) continuable(c Caller, id string) (*ledger.Task, error) {
	l, t, err := ledger.Find(s.Store, id)
	switch {
	case err != nil:
		return nil, err
	case !s.owns(c, l, t):
		return nil, fmt.Errorf("task %s belongs to another thread; continue one of your own, or start a new task", id)
	case t.Status.Active():
		return nil, fmt.Errorf("task %s is still %s; wait for its end with task_status, or cancel it, and then continue it", id, t.Status)
	case !text.SafeID(t.Thread):
		return nil, fmt.Errorf("task %s ended before it had a conversation; start a new task", id)
	}
	return t, s.CheckNotOpen(t)
}

// fits refuses a follow-up that asks for what its conversation cannot give.
func (r Order) fits(earlier *ledger.Task) error {
	switch {
	case r.Isolation == IsolationWorktree, r.Base != "", r.WorktreeOf != "":
		return errors.New("a follow-up runs in the directory of the task that it continues; leave out isolation, base and worktreeOf")
	case r.Provider != "" && r.Provider != earlier.Provider:
		return fmt.Errorf("that conversation is on %s; leave out provider, or start a new task", earlier.Provider)
	}
	return nil
}

// activeInConversation returns the first active task in a task's conversation, or nil.
func activeInConversation(l *ledger.Ledger, t *ledger.Task) *ledger.Task {
	for _, other := range l.InConversation(t) {
		if other.Status.Active() {
			return other
		}
	}
	return nil
}
