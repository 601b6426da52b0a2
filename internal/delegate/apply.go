package delegate

import (
	"errors"
	"fmt"
	"slices"

	"muster/internal/delegate/run"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/worktree"
)

// mostNamed bounds a list of files in a reply.
const mostNamed = 50

// ApplyReport is what a caller is told of work that it has brought home.
type ApplyReport struct {
	ID     string `json:"taskId"`
	Commit string `json:"commit"`
	// Files were written or deleted, and More counts those that it leaves out.
	Files   []string  `json:"files"`
	More    int       `json:"more,omitempty"`
	Cleaned *Cleaning `json:"cleaned,omitempty"`
	Notes   []string  `json:"notes,omitempty"`
}

// ApplyOptions are what a caller may add to an apply.
type ApplyOptions struct {
	// Clean then removes the worktree.
	Clean bool `json:"clean,omitempty"`
	// Again also brings what was applied before, and has been discarded.
	Again bool `json:"again,omitempty"`
}

// Apply brings the changes in a task's worktree into the caller's working tree, all or none, and leaves them uncommitted.
func (s Service) Apply(c Caller, id string, o ApplyOptions) (ApplyReport, error) {
	if err := c.mayEdit("applying"); err != nil {
		return ApplyReport{}, err
	}
	l, t, err := s.ownWorktree(c, id)
	if err != nil {
		return ApplyReport{}, err
	}
	report, err := s.apply(c, l, t, o)
	if err == nil && o.Clean {
		report.Cleaned = s.clean(c, []*ledger.Task{t}, KeepingWork)
	}
	return report, err
}

func (s Service) apply(c Caller, l *ledger.Ledger, t *ledger.Task, o ApplyOptions) (ApplyReport, error) {
	w, err := run.WorktreeOf(run.LastCommitted(l, t), c.dir)
	if err != nil {
		return ApplyReport{}, fmt.Errorf("task %s cannot be applied: %w", t.ID, err)
	}
	target, err := s.targetOf(c, w)
	if err != nil {
		return ApplyReport{}, err
	}
	unlock, err := s.LockRepository(w)
	if err != nil {
		return ApplyReport{}, err
	}
	defer unlock()
	for _, other := range ledger.ActiveTasks(s.Store) {
		if s.WorktreeWrittenBy(other) == t.Worktree {
			return ApplyReport{}, fmt.Errorf("task %s is still %s in that worktree; wait for its end, or cancel it, and then apply",
				other.ID, other.Status)
		}
	}
	work, err := run.CommitLate(l, t, w)
	if err != nil {
		return ApplyReport{}, err
	}
	if err := s.checkSettings(c, t); err != nil {
		return ApplyReport{}, err
	}
	record, err := s.Store.Applied(t.Worktree)
	if err != nil {
		return ApplyReport{}, err
	}
	brings := l.BringsOf(t)
	predecessors, err := s.PredecessorsIn(target.Top, brings)
	if err != nil {
		return ApplyReport{}, err
	}
	earlier := record.To(target.Top)
	if o.Again {
		earlier = nil
		for i := range predecessors {
			predecessors[i].Applied = nil
		}
	}
	tasks := l.InWorktree(t)
	applied, err := w.Apply(target, work, earlier, predecessors...)
	if refusal, refused := errors.AsType[*worktree.Refusal](err); refused && refusal.Predecessor != "" {
		i := slices.IndexFunc(predecessors, func(p worktree.Predecessor) bool { return p.Path == refusal.Predecessor })
		return ApplyReport{}, fmt.Errorf("%w. That is the work of %s, which this task came after; apply that first, and have it settled",
			err, brings[i].Task)
	}
	if isConflict(err) {
		record.Conflict = target.Top
		err = errors.Join(err, s.Store.SaveApplied(t.Worktree, record))
	}
	if err != nil {
		err = explainRefusal(err, w, work, lastWriter(t, tasks))
		for _, note := range applied.Notes {
			err = fmt.Errorf("%w\n%s", err, note)
		}
		return ApplyReport{}, err
	}
	report := ApplyReport{ID: t.ID, Commit: work.Tip}
	report.Files, report.More = shortList(applied.Files)
	report.Notes = slices.Concat(applyNotes(t, work, applied, earlier), applied.Notes, ledger.WorkEvents(t, tasks))
	if !o.Clean {
		report.Notes = append(report.Notes, ignoredNote(w, work)...)
	}
	record.Conflict = ""
	record.Set(target.Top, applied.Commits)
	err = s.Store.SaveApplied(t.Worktree, record)
	for i, p := range predecessors {
		err = errors.Join(err, s.noteApplied(p.Path, target.Top, applied.OfPredecessors[i]))
	}
	if err != nil {
		report.Notes = append(report.Notes, "The files are in place, but a repeat will not know of them: "+err.Error())
	}
	return report, nil
}

func (s Service) noteApplied(path, top string, commits []string) error {
	record, err := s.Store.Applied(path)
	if err != nil {
		return err
	}
	record.Set(top, commits)
	return s.Store.SaveApplied(path, record)
}

func isConflict(err error) bool {
	refusal, refused := errors.AsType[*worktree.Refusal](err)
	return refused && refusal.Why == worktree.Conflict
}

// lastWriter returns the latest of a worktree's tasks that could change it, or else t.
func lastWriter(t *ledger.Task, tasks []*ledger.Task) *ledger.Task {
	for _, other := range slices.Backward(tasks) {
		if other.Access.Exceeds(session.Read) {
			return other
		}
	}
	return t
}

// ownWorktree returns a task that has a worktree, and is the caller's. Every task is a person's.
func (s Service) ownWorktree(c Caller, id string) (*ledger.Ledger, *ledger.Task, error) {
	l, t, err := ledger.Find(s.Store, id)
	switch {
	case err != nil:
		return nil, nil, err
	case !c.person && !s.owns(c, l, t):
		return nil, nil, fmt.Errorf("task %s belongs to another thread; take its workflow over first, or ask the user", id)
	case t.Worktree == "":
		return nil, nil, noWorktree(t)
	}
	run.KeepAbandonedWork(l, t)
	return l, t, nil
}

func noWorktree(t *ledger.Task) error {
	return fmt.Errorf("task %s has no worktree: what it changed is already in %s", t.ID, text.Line(t.Dir))
}

// targetOf returns the caller's working tree, if a worktree's changes can go there.
func (s Service) targetOf(c Caller, w worktree.Worktree) (worktree.Target, error) {
	top := git.Find(c.dir).Place.Path
	switch {
	case !w.Shares(top):
		return worktree.Target{}, fmt.Errorf("%s is not in that task's repository, %s; apply from a working tree of it",
			text.Line(c.dir), text.Line(w.CommonDir()))
	case top == disk.Resolve(w.Path):
		return worktree.Target{}, errors.New("this is that task's own worktree; apply from the working tree that should get its changes")
	}
	target := s.Target(top)
	target.Dir = disk.Resolve(c.dir)
	if !c.person {
		// A link or a rename here can turn a plain file of the child's into a setting, and so can undoing what a person applied.
		target.Allow = func(paths []string) error {
			named := s.NameSettings(worktree.WithLinks(top, paths))
			return require(named == "", "applying would change "+named+", and agents' settings are a person's to change; "+
				"ask the user to look, and to run `muster task apply` in their own terminal")
		}
	}
	return target, nil
}

func applyNotes(t *ledger.Task, work worktree.Work, applied worktree.Applied, earlier []string) (notes []string) {
	switch {
	case len(applied.Missing) > 0:
		notes = append(notes, "Changes to these were applied here before and have been undone, so they were not brought: "+
			worktree.Named(applied.Missing)+". To get them back, apply with `again`.")
	case len(applied.Files) > 0:
	case slices.Contains(earlier, work.Tip):
		notes = append(notes, "This was already applied here, and the worktree has nothing newer.")
	case work.Files == 0:
		notes = append(notes, "The task changed no file that git tracks.")
	}
	if !t.Status.Active() && t.Status != ledger.TaskCompleted {
		notes = append(notes, fmt.Sprintf("The task's status is %s, so its work may be unfinished.", t.Status))
	}
	return notes
}

// ignoredNote names the ignored files that a worktree holds, which no apply brings.
func ignoredNote(w worktree.Worktree, work worktree.Work) []string {
	if !w.Exists() {
		return nil
	}
	ignored, _ := w.Ignored(work)
	if len(ignored) == 0 {
		return nil
	}
	return []string{"Ignored files stay in the worktree: " + worktree.Named(ignored) + "."}
}

// shortList returns the first of some paths as plain text, and how many it leaves out.
func shortList(paths []string) (first []string, more int) {
	first = []string{}
	for _, path := range slices.Sorted(slices.Values(paths))[:min(len(paths), mostNamed)] {
		first = append(first, text.Line(path))
	}
	return first, len(paths) - len(first)
}

// explainRefusal adds to the error of an apply what can be done about it.
func explainRefusal(err error, w worktree.Worktree, work worktree.Work, writer *ledger.Task) error {
	followUp := fmt.Sprintf("a follow-up (continue: %q)", writer.ID)
	if !text.SafeID(writer.Thread) {
		followUp = fmt.Sprintf("a task with edit access (worktreeOf: %q)", writer.ID)
	}
	switch {
	case isConflict(err) && w.Exists():
		return fmt.Errorf("%w. To settle that, send %s: muster first merges this working tree into the worktree, "+
			"and tells the child which files to settle. Then apply again", err, followUp)
	case isConflict(err):
		return fmt.Errorf("%w. The worktree has gone, so commit your own changes, and settle that in `git merge %.12s`", err, work.Tip)
	case work.Unfinished != "" && w.Exists() && errors.Is(err, worktree.ErrUnfinished):
		return fmt.Errorf("%w. Have %s finish that, or do so yourself in %s, and apply again", err, followUp, text.Line(w.Path))
	}
	return err
}
