package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"muster/internal/config"
	"muster/internal/delegate/run"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/worktree"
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
	var left []worktree.Left
	if t == nil {
		if r, err = s.withPredecessors(c, l, r); err != nil {
			return TaskReport{}, err
		}
		if t, left, err = s.start(c, l, r); err != nil {
			return TaskReport{}, err
		}
	}
	var wait time.Duration
	if r.Mode == ModeWait {
		wait = min(cmp.Or(Millis(r.TimeoutMs), longest), longest)
	}
	t = awaitLastAttempt(ctx, l, t, wait)
	run.KeepAbandonedWork(l, t)
	report, err := s.taskReport(l, cmp.Or(l.Task(t.Seq), t))
	report.Notes = slices.Concat(s.notes(c, r, t, report), leftNote(left), namesakes, report.Notes)
	return report, err
}

// start admits and commits a new task. It also returns what the start of its worktree lacks of the caller's files.
func (s Service) start(c Caller, l *ledger.Ledger, r Order) (t *ledger.Task, left []worktree.Left, err error) {
	admit := s.admit
	if r.Continue != "" {
		admit = s.admitFollowUp
	}
	if t, err = admit(c, r); err != nil {
		return nil, nil, err
	}
	s.discardAbandonedWorktrees()
	settle := func(bool) error { return nil }
	if r.isolated() {
		if settle, left, err = s.isolate(c, l, t); err != nil {
			return nil, nil, err
		}
	}
	committed, err := s.commit(l, t, r)
	recorded := committed == t && (err == nil || l.Task(t.Seq) != nil)
	if err := errors.Join(err, settle(recorded)); err != nil {
		return nil, nil, err
	}
	s.expect(c, committed.ID)
	return committed, left, nil
}

// awaitLastAttempt waits for a task and, while there is time to wait, for the fallbacks that take its place.
func awaitLastAttempt(ctx context.Context, l *ledger.Ledger, t *ledger.Task, wait time.Duration) *ledger.Task {
	began := time.Now()
	for {
		t = cmp.Or(l.AwaitTask(ctx, wait-time.Since(began), t.Seq), t)
		_, seq, _ := ledger.ParseTaskID(t.Successor)
		if t.Successor == "" || wait == 0 || l.Task(seq) == nil {
			return t
		}
		t = l.Task(seq)
	}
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
		MaxParallel: limits.MaxParallel, Machine: proc.Here(), After: r.After,
		Terms: ledger.Terms{
			Effort: r.Effort, Deadline: Millis(r.DeadlineMs), MaxTokens: r.MaxTokens, NoCheck: r.Check != nil && !*r.Check,
			Fallback: slices.DeleteFunc(r.Fallback, func(choice string) bool { return choice == "" }),
			ByPerson: c.person, CheckRetries: limits.CheckRetries, Quiet: limits.Quiet.Duration,
		},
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
	if err := cmp.Or(s.checkRunnable(t.Provider), s.checkTerms(t)); err != nil {
		return nil, err
	}
	t.Parent.Provider = cmp.Or(t.Parent.Provider, t.Provider)
	return t, s.locate(c, r, t)
}

// commit records a task, and starts or queues it. If its request was a repeat, it returns the earlier task.
func (s Service) commit(l *ledger.Ledger, t *ledger.Task, r Order) (*ledger.Task, error) {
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
		return s.Commit(l, t, r.Task)
	})
	return committed, err
}

// checkRunnable refuses a provider that cannot take a task here.
func (s Service) checkRunnable(name session.Provider) error {
	if _, err := s.ChildOf(name); err != nil {
		return err
	}
	if _, err := exec.LookPath(string(name)); err != nil {
		return fmt.Errorf("%s is not on PATH; install it, or choose another provider", name)
	}
	return nil
}

// checkTerms refuses an effort or a fallback that a task could not be given.
func (s Service) checkTerms(t *ledger.Task) error {
	switch efforts := s.Providers.Get(t.Provider).Efforts; {
	case t.Effort == "" || slices.Contains(efforts, t.Effort):
	case len(efforts) == 0:
		return fmt.Errorf("%s takes no effort; leave it out, or choose another provider", t.Provider)
	default:
		return fmt.Errorf("effort %q is not one of %s's: %s", text.Line(t.Effort), t.Provider, strings.Join(efforts, ", "))
	}
	for _, choice := range t.Fallback {
		if choice == ledger.WaitOut {
			continue
		}
		if err := s.checkRunnable(session.Provider(text.Line(choice))); err != nil {
			return fmt.Errorf(`fallback takes providers and "wait": %w`, err)
		}
	}
	return nil
}
