package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

// admitFollowUp returns the task that a request to continue comes to. It is admitted
// like any other, with what it leaves unsaid taken from the task that it follows.
func (s Service) admitFollowUp(c Caller, r Request) (*ledger.Task, error) {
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
	t.Guarded = hostOf(earlier) != "" && !c.person
	return t, nil
}

// onItsRow places a follow-up's request in the group of the task that it continues. Other requests stay as they are.
func (s Service) onItsRow(r Request) (Request, error) {
	if r.Continue == "" {
		return r, nil
	}
	_, earlier, err := s.find(r.Continue)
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
	l, t, err := s.find(id)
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
	return t, s.checkNotOpen(t)
}

// fits refuses a follow-up that asks for what its conversation cannot give.
func (r Request) fits(earlier *ledger.Task) error {
	switch {
	case r.Isolation == isolationWorktree, r.Base != "", r.WorktreeOf != "":
		return errors.New("a follow-up runs in the directory of the task that it continues; leave out isolation, base and worktreeOf")
	case r.Provider != "" && r.Provider != earlier.Provider:
		return fmt.Errorf("that conversation is on %s; leave out provider, or start a new task", earlier.Provider)
	case r.Access.Exceeds(earlier.Access):
		return fmt.Errorf("access %q exceeds the %q of the task to continue; leave it out, or start a new task", r.Access, earlier.Access)
	}
	return nil
}

// checkNotOpen refuses a conversation that is open in a terminal. No task can wait for that: it may stay open for days.
// Resume takes the lock before it looks for active tasks, so the two never both go ahead.
func (s Service) checkNotOpen(t *ledger.Task) error {
	unlock, err := s.Store.LockConversation(t)
	if errors.Is(err, store.ErrBusy) {
		return errors.New("that conversation is open in `muster task open`; ask the user to close it, or start a new task")
	}
	if err == nil {
		unlock()
	}
	return err
}

// takeUp readies a follow-up that is about to start. Things may have changed while it was queued.
func (v supervisor) takeUp(t *ledger.Task) error {
	if t.Continues == "" {
		return nil
	}
	if err := v.checkNotOpen(t); err != nil {
		return err
	}
	// The child remembers what it has delegated.
	return v.Store.Continue(t.Continues, t.ID)
}

// ungroupedAttempt returns which attempt on its row a follow-up with no group is, and the id of the one before it.
func ungroupedAttempt(l *store.Ledger, t *ledger.Task) (attempt int, replaces string) {
	rows := ledger.Group{Rows: ledger.UngroupedRows(l.Tasks)}
	return rows.Attempt(t.ID)
}

// holderOfThread returns the first active task in a task's conversation, or nil.
func holderOfThread(l *store.Ledger, t *ledger.Task) *ledger.Task {
	for _, other := range l.Tasks {
		if other.Status.Active() && other.Provider == t.Provider && other.Thread == t.Thread {
			return other
		}
	}
	return nil
}

// earlierUsage returns what a follow-up's provider has last said that the conversation spent.
func earlierUsage(l *store.Ledger, t *ledger.Task) session.Usage {
	if t.Continues == "" {
		return session.Usage{}
	}
	for _, earlier := range slices.Backward(l.Tasks) {
		if earlier.Seq < t.Seq && earlier.Thread == t.Thread && earlier.ThreadUsage != (session.Usage{}) {
			return earlier.ThreadUsage
		}
	}
	return session.Usage{}
}
