package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/delegate/run"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/text"
)

// Delegate commits a task and starts its supervisor. With mode wait, it waits at most longest.
func (s Service) Delegate(ctx context.Context, c Caller, r Order, longest time.Duration) (TaskReport, error) {
	if r.Workflow != nil && r.Workflow.isBlank() {
		r.Workflow = nil
	}
	if err := r.validate(s.Providers.Children()); err != nil {
		return TaskReport{}, err
	}
	l, r, err := s.place(c, r)
	if err != nil {
		return TaskReport{}, err
	}
	var namesakes []string
	if r.Workflow != nil && !l.HasGroup(r.Workflow.ID) {
		namesakes = s.namesakeNotes(c, r.Workflow.ID)
	}
	t, err := l.Requested(r.RequestID)
	if err != nil {
		return TaskReport{}, unreadable(err)
	}
	if t == nil {
		admit := s.admit
		if r.Continue != "" {
			admit = s.admitFollowUp
		}
		admitted, err := admit(c, r)
		if err != nil {
			return TaskReport{}, err
		}
		t, err = s.commit(l, admitted, r)
		if err != nil {
			return TaskReport{}, err
		}
		s.expect(c, t.ID)
	}
	if r.Mode == ModeWait {
		l.Await(ctx, min(cmp.Or(Millis(r.TimeoutMs), longest), longest), func() bool { return !l.IsActive(t.Seq) })
	}
	run.KeepAbandonedWork(l, l.Task(t.Seq))
	report, err := taskReport(l, cmp.Or(l.Task(t.Seq), t))
	report.Notes = slices.Concat(s.notes(ctx, c, r, report), namesakes, report.Notes)
	return report, err
}

// place returns the ledger that a request goes into, and the request as it applies there.
func (s Service) place(c Caller, r Order) (*ledger.Ledger, Order, error) {
	r, err := s.onItsRow(r)
	if err != nil {
		return nil, r, err
	}
	w := *cmp.Or(r.Workflow, &Workflow{})
	l := ledger.Open(s.Store, ledger.KeyOfGroup(s.Store, s.keyOf(c), w.ID))
	// Only the row is read, however large the group is.
	newcomer := &ledger.Task{Title: text.Line(r.Title), Workflow: r.Workflow.membership(), Continues: r.Continue}
	g := l.GroupOfRow(newcomer)
	if err := l.RowFaults(newcomer); err != nil {
		return nil, r, unreadable(err)
	}
	if err := s.checkOwner(c, l, g); err != nil {
		return nil, r, err
	}
	if own := s.keyOf(c); l.Key != own && r.RequestID != "" {
		// The thread that began the group may have used the same id.
		r.RequestID = own + "/" + r.RequestID
	}
	if g != nil && w.Phase == nil {
		if row := g.Keyed(w.Key); row != nil {
			w.Phase = &Phase{Index: row.Task().Workflow.Phase.Index}
			r.Workflow = &w
		}
	}
	return l, r, nil
}

// admit applies the limits, and returns the task that the request comes to.
func (s Service) admit(c Caller, r Order) (*ledger.Task, error) {
	limits, err := s.Limits.Get()
	if err != nil {
		return nil, fmt.Errorf("the limits on delegation are in doubt, so no task starts until the user corrects %w", err)
	}
	t := &ledger.Task{
		Parent: c.Parent, Depth: c.depth + 1, RequestID: r.RequestID, Title: text.Line(r.Title), Gist: text.Gist(r.Task),
		Workflow: r.Workflow.membership(), Provider: cmp.Or(r.Provider, c.provider), Model: r.Model, AskedModel: r.Model,
		Access: cmp.Or(r.Access, c.access), Dir: c.dir, Status: ledger.TaskPending,
		MaxParallel: limits.MaxParallel, Machine: proc.Here(),
	}
	switch {
	case t.Depth > limits.MaxDepth:
		return nil, fmt.Errorf("delegation nests only %d deep, so do this task yourself; the user can raise delegation.max_depth in %s",
			limits.MaxDepth, config.Path())
	case t.Access.Exceeds(c.ceiling) && c.depth > 0:
		return nil, fmt.Errorf("access %q exceeds the %q that this task was given; "+
			"ask for %[2]q, or say in your answer that more is needed", t.Access, c.ceiling)
	case t.Access.Exceeds(c.ceiling):
		return nil, fmt.Errorf("access %q exceeds your own (%q)%s; ask for less, or ask the user to change this session's permission mode "+
			"or to run `muster install mcp --access %[1]s` in their own terminal", t.Access, c.ceiling, c.caveat)
	case t.Provider == "":
		return nil, errors.New("name a provider: this thread's is not known")
	}
	if err := run.CheckDir(t.Dir); err != nil {
		return nil, err
	}
	if _, err := s.ChildOf(t.Provider); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath(string(t.Provider)); err != nil {
		return nil, fmt.Errorf("%s is not on PATH; install it, or choose another provider", t.Provider)
	}
	t.Parent.Provider = cmp.Or(t.Parent.Provider, t.Provider)
	return t, s.locate(c, r, t)
}

// commit makes a task's worktree and record, and starts or queues it. If its request was a repeat, it returns the earlier task.
func (s Service) commit(l *ledger.Ledger, t *ledger.Task, r Order) (*ledger.Task, error) {
	s.discardAbandonedWorktrees()
	settle := func(bool) error { return nil }
	if r.isolated() {
		var err error
		settle, err = s.isolate(l, t)
		if err != nil {
			return nil, err
		}
	}
	committed := t
	err := l.Change(func() error {
		earlier, err := l.Requested(r.RequestID)
		if err != nil {
			return unreadable(err)
		}
		if earlier != nil {
			committed = earlier
			return nil
		}
		t.Seq, t.ID = l.Next()
		if err := l.SaveSideFile(t.Seq, ledger.PromptFile, r.Task); err != nil {
			return err
		}
		t.CreatedAt = time.Now().UTC()
		t.UpdatedAt = t.CreatedAt
		return s.Assign(l, t)
	})
	recorded := committed == t && (err == nil || l.Task(t.Seq) != nil)
	return committed, errors.Join(err, settle(recorded))
}
