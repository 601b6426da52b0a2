package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
)

// pollEvery is how soon a wait sees a change. A poll costs two stats and one look at each supervisor.
const pollEvery = 100 * time.Millisecond

// Service carries out the operations that the MCP tools and the command line share.
type Service struct {
	Providers provider.Set
	Store     store.Store
	// Binary is the path by which to run muster again.
	Binary string
	// Limits are as the settings had them when this process began.
	Limits config.Limits
}

// Delegate commits a task and starts its supervisor. With mode wait, it waits at most longest.
func (s Service) Delegate(ctx context.Context, c Caller, r Request, longest time.Duration) (TaskReport, error) {
	if err := r.validate(s.Providers.Children()); err != nil {
		return TaskReport{}, err
	}
	l, r, err := s.place(c, r)
	if err != nil {
		return TaskReport{}, err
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
		await(ctx, l, min(cmp.Or(Millis(r.TimeoutMs), longest), longest), func() bool { return !active(l, t.Seq) })
	}
	keepAbandonedWork(l, l.Task(t.Seq))
	report, err := taskReport(l, cmp.Or(l.Task(t.Seq), t))
	report.Notes = s.notes(ctx, c, r, report)
	return report, err
}

// unreadable says what to do about records that cannot be read.
func unreadable(faults error) error {
	return fmt.Errorf("%w\nmuster will not overwrite it; ask the user to restore it or move it away", faults)
}

// ledgerOf returns the part of a ledger that has the caller's group with an id.
// It refuses a group with unreadable records: its rows and status could come out wrong.
func (s Service) ledgerOf(c Caller, group string) (*store.Ledger, error) {
	l := s.Store.LedgerPart(s.Store.GroupLedgerKey(s.keyOf(c), group))
	if err := l.GroupFaults(group); err != nil {
		return nil, unreadable(err)
	}
	return l, s.checkHolder(c, l, l.Group(group))
}

// place returns the ledger that a request goes into, and the request as it applies there.
func (s Service) place(c Caller, r Request) (*store.Ledger, Request, error) {
	r, err := s.onItsRow(r)
	if err != nil {
		return nil, r, err
	}
	w := *cmp.Or(r.Workflow, &Workflow{})
	l := s.Store.LedgerPart(s.Store.GroupLedgerKey(s.keyOf(c), w.ID))
	// Only the row is read, however large the group is.
	newcomer := &board.Task{Title: board.Text(r.Title), Workflow: r.Workflow.membership(), Continues: r.Continue}
	g := l.FollowRow(newcomer)
	if err := l.RowFaults(newcomer); err != nil {
		return nil, r, unreadable(err)
	}
	if err := s.checkHolder(c, l, g); err != nil {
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
func (s Service) admit(c Caller, r Request) (*board.Task, error) {
	limits, err := s.Limits.Get()
	if err != nil {
		return nil, fmt.Errorf("the limits on delegation are in doubt, so no task starts until the user corrects %w", err)
	}
	t := &board.Task{
		Parent: c.Parent, Depth: c.depth + 1, RequestID: r.RequestID, Title: board.Text(r.Title), Gist: board.Gist(r.Task),
		Workflow: r.Workflow.membership(), Provider: cmp.Or(r.Provider, c.provider), Model: r.Model, AskedModel: r.Model,
		Access: cmp.Or(r.Access, c.access), Dir: c.dir, Status: board.TaskPending,
		MaxParallel: limits.MaxParallel, Machine: proc.Machine(),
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
	if err := checkDir(t.Dir); err != nil {
		return nil, err
	}
	if _, err := s.childOf(t.Provider); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath(string(t.Provider)); err != nil {
		return nil, fmt.Errorf("%s is not on PATH; install it, or choose another provider", t.Provider)
	}
	t.Parent.Provider = cmp.Or(t.Parent.Provider, t.Provider)
	return t, s.locate(c, r, t)
}

// commit makes a task's worktree and record, and starts or queues it. If its request was a repeat, it returns the earlier task.
func (s Service) commit(l *store.Ledger, t *board.Task, r Request) (*board.Task, error) {
	discard := func() error { return nil }
	if r.isolated() {
		var err error
		discard, err = s.isolate(t)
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
			return discard()
		}
		t.Seq, t.ID = l.Next()
		if err := l.SaveSideFile(t.Seq, store.PromptFile, r.Task); err != nil {
			return err
		}
		t.CreatedAt = time.Now().UTC()
		t.UpdatedAt = t.CreatedAt
		return s.assign(l, t)
	})
	if err != nil && l.Task(t.Seq) == nil {
		err = errors.Join(err, discard())
	}
	return committed, err
}

func active(l *store.Ledger, seq int) bool {
	t := l.Task(seq)
	return t != nil && t.Status.Active()
}

// await keeps the ledger fresh until done, the time is up or ctx ends.
func await(ctx context.Context, l *store.Ledger, timeout time.Duration, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for !done() && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(pollEvery):
		}
		l.Refresh()
	}
}

// find returns a task, and the part of its ledger that has its row, conversation and worktree.
func (s Service) find(id string) (*store.Ledger, *board.Task, error) {
	l, t, err := s.findAlone(id)
	if err == nil {
		l.FollowRow(t)
	}
	return l, t, err
}

// findAlone reads no record but the task's own.
func (s Service) findAlone(id string) (*store.Ledger, *board.Task, error) {
	l, t := s.Store.Task(id)
	if t != nil {
		return l, t, nil
	}
	if _, seq, ok := store.ParseTaskID(id); ok {
		if _, err := store.Read[board.Task](l.TaskPath(seq)); errors.Is(err, store.ErrCorrupt) || errors.Is(err, store.ErrNewer) {
			return nil, nil, err
		}
	}
	return nil, nil, fmt.Errorf("there is no task %q; use a taskId that delegate_task or workflow_status returned", board.Text(id))
}

// Task reports on a task, after waiting up to timeout for its end.
func (s Service) Task(ctx context.Context, id string, timeout time.Duration) (TaskReport, error) {
	l, t, err := s.find(id)
	if err != nil {
		return TaskReport{}, err
	}
	await(ctx, l, timeout, func() bool { return !active(l, t.Seq) })
	keepAbandonedWork(l, l.Task(t.Seq))
	return taskReport(l, cmp.Or(l.Task(t.Seq), t))
}

// Group reports on one of the caller's groups, after waiting until all, or any, of its active tasks have ended.
func (s Service) Group(ctx context.Context, c Caller, id string, w Wait) (GroupReport, error) {
	if err := oneOf("until", w.Until, untilAll, untilAny); err != nil {
		return GroupReport{}, err
	}
	l, err := s.ledgerOf(c, id)
	if err != nil {
		return GroupReport{}, err
	}
	atFirst := activeIn(l, id)
	await(ctx, l, w.duration(), func() bool {
		now := activeIn(l, id)
		return len(now) == 0 || w.Until == untilAny && !containsAll(now, atFirst)
	})
	keepAbandonedRows(l, id)
	if g := l.Group(id); g != nil {
		return groupReport(l, g), nil
	}
	return GroupReport{}, fmt.Errorf("this thread has no workflow %q; workflow_status with no id lists every thread's", board.Text(id))
}

// activeIn returns the set of a group's active tasks.
func activeIn(l *store.Ledger, id string) map[string]bool {
	set := map[string]bool{}
	if g := l.Group(id); g != nil {
		for _, task := range g.Active() {
			set[task] = true
		}
	}
	return set
}

func containsAll(set, subset map[string]bool) bool {
	for member := range subset {
		if !set[member] {
			return false
		}
	}
	return true
}

// Update changes one of the caller's groups, or creates it.
func (s Service) Update(ctx context.Context, c Caller, u Update) (GroupReport, error) {
	if err := u.validate(); err != nil {
		return GroupReport{}, err
	}
	if u.From != "" {
		if err := s.takeOver(c, u.ID, u.From); err != nil {
			return GroupReport{}, err
		}
	}
	l, err := s.ledgerOf(c, u.ID)
	if err != nil {
		return GroupReport{}, err
	}
	if err := c.checkCleanable(l, u); err != nil {
		return GroupReport{}, err
	}
	var members []string
	created := false
	err = l.Change(func() error {
		created = l.Group(u.ID) == nil
		now := time.Now().UTC()
		g := cmp.Or(l.Group(u.ID), &board.TaskGroup{GroupRecord: board.GroupRecord{ID: u.ID, Parent: c.Parent, CreatedAt: now}})
		r := g.GroupRecord
		members = g.TaskIDs()
		r.Phases = slices.Clone(r.Phases)
		r.Describe(board.Text(u.Name), boardPhases(u.Phases...))
		r.After = max(r.After, g.Seq)
		r.Status = cmp.Or(u.Status, r.Status)
		r.UpdatedAt = now
		if u.Progress != nil {
			r.Progress = board.Text(*u.Progress)
		}
		return l.SaveGroup(&r)
	})
	if err == nil && u.Status == board.GroupCancelled {
		err = s.Cancel(members...)
	}
	if err != nil {
		return GroupReport{}, err
	}
	var cleaned *Cleaning
	if u.Clean {
		cleaned = s.cleanGroup(c, l.Key, u.ID)
	}
	report, err := s.Group(ctx, c, u.ID, Wait{})
	report.Cleaned = cleaned
	if created {
		report.Created = true
		report.Notes = append(report.Notes, "Created a new, empty workflow. If you meant another, workflow_status with no id lists them.")
	}
	return report, err
}
