package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/merge"
	"muster/internal/store"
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

// Apply brings the changes in a task's worktree into the caller's working tree, all or none, and leaves them uncommitted.
// With clean, it then removes the worktree.
func (s Service) Apply(c Caller, id string, clean bool) (ApplyReport, error) {
	if err := c.mayEdit("applying"); err != nil {
		return ApplyReport{}, err
	}
	l, t, err := s.ownWorktree(c, id)
	if err != nil {
		return ApplyReport{}, err
	}
	report, err := s.apply(c, l, t)
	if err == nil && clean {
		report.Cleaned = s.clean(c, l, []*board.Task{t})
	}
	return report, err
}

func (s Service) apply(c Caller, l *store.Ledger, t *board.Task) (ApplyReport, error) {
	w, err := worktreeOf(t)
	if err != nil || !w.Exists() && w.Tip() == "" {
		return ApplyReport{}, fmt.Errorf("the worktree of %s and its branch %s have been removed, so nothing is left to apply; "+
			"cleaning deletes only a branch that was applied, merged or empty", t.ID, t.Branch)
	}
	target, err := s.targetOf(c, w)
	if err != nil {
		return ApplyReport{}, err
	}
	unlock, err := s.lockRepository(w)
	if err != nil {
		return ApplyReport{}, err
	}
	defer unlock()
	for _, other := range s.Store.ActiveTasks() {
		if s.worktreeWrittenBy(other) == t.Worktree {
			return ApplyReport{}, fmt.Errorf("task %s is still %s in that worktree; wait for its end, or cancel it, and then apply",
				other.ID, other.Status)
		}
	}
	changes, err := commitLate(l, t)
	if err != nil {
		return ApplyReport{}, err
	}
	if err := s.checkSettings(c, t); err != nil {
		return ApplyReport{}, err
	}
	applied, err := s.Store.Applied(t.Worktree)
	if err != nil {
		return ApplyReport{}, err
	}
	here := store.Key(target.Top)
	last := applied.Commits[here]
	files, err := target.Apply(w.MergeStart(target.Top, last, changes.Commit), changes.Commit)
	if err != nil {
		return ApplyReport{}, explainConflict(err, t)
	}
	report := ApplyReport{ID: t.ID, Commit: changes.Commit, Notes: applyNotes(t, w, target.Top, changes, last)}
	report.Files, report.More = shortList(files)
	applied.Commits[here] = changes.Commit
	if err := s.Store.SaveApplied(t.Worktree, applied); err != nil {
		report.Notes = append(report.Notes, "The files are in place, but cleaning will keep the branch: "+err.Error())
	}
	return report, nil
}

// ownWorktree returns a task that has a worktree, and is the caller's. Every task is a person's.
func (s Service) ownWorktree(c Caller, id string) (*store.Ledger, *board.Task, error) {
	l, t, err := s.find(id)
	switch {
	case err != nil:
		return nil, nil, err
	case !c.person && !s.owns(c, l, t):
		return nil, nil, fmt.Errorf("task %s belongs to another thread; take its workflow over first, or ask the user", id)
	case t.Worktree == "":
		return nil, nil, noWorktree(t)
	}
	keepAbandonedWork(l, t)
	return l, t, nil
}

func noWorktree(t *board.Task) error {
	return fmt.Errorf("task %s has no worktree: what it changed is already in %s", t.ID, t.Dir)
}

// targetOf returns the caller's working tree, if a worktree's changes can go there.
func (s Service) targetOf(c Caller, w git.Worktree) (merge.Target, error) {
	top := git.Find(c.dir).Place.Path
	switch {
	case !w.Shares(top):
		return merge.Target{}, fmt.Errorf("%s is not in that task's repository, %s; apply from a working tree of it", c.dir, w.CommonDir())
	case top == disk.Resolve(w.Path):
		return merge.Target{}, errors.New("this is that task's own worktree; apply from the working tree that should get its changes")
	}
	target := merge.Target{Top: top, Dir: disk.Resolve(c.dir), Scratch: filepath.Join(s.Store.Dir(store.Merges), store.Key(top))}
	if !c.person {
		// A link or a rename here can turn a plain file of the child's into a setting, and so can undoing what a person applied.
		target.Allow = func(paths []string) error {
			named := s.nameSettings(git.WithLinks(top, paths))
			return require(named == "", "applying would change "+named+", and agents' settings are a person's to change; "+
				"ask the user to look, and to run `muster task apply` in their own terminal")
		}
	}
	return target, nil
}

// lockRepository lets one process at a time apply or clean in a repository.
func (s Service) lockRepository(w git.Worktree) (unlock func(), err error) {
	unlock, err = s.Store.LockRepository(disk.Resolve(w.CommonDir()))
	if errors.Is(err, store.ErrBusy) {
		return nil, errors.New("another muster is still applying or cleaning in this repository; try again when it has finished")
	}
	return unlock, err
}

func explainConflict(err error, t *board.Task) error {
	conflict, ok := errors.AsType[*merge.ConflictError](err)
	if !ok {
		return err
	}
	paths, more := shortList(conflict.Paths)
	if more > 0 {
		paths = append(paths, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("no file was changed, because these %s: %s. "+
		"Make the two sides agree, here or with a follow-up in the task's worktree, and apply again; or merge the branch %s with git",
		conflict.Reason, strings.Join(paths, ", "), t.Branch)
}

func applyNotes(t *board.Task, w git.Worktree, top string, changes *board.Changes, last string) (notes []string) {
	switch {
	case last == changes.Commit:
		notes = append(notes, "This was already applied here, and the worktree has nothing newer.")
	case changes.Files == 0 && last == "":
		notes = append(notes, "The task changed no file that git tracks.")
	case !w.BaseIsIn(top):
		notes = append(notes, "The worktree began at a commit that your HEAD lacks. Only the changes since then were applied.")
	}
	if !t.Status.Active() && t.Status != board.TaskCompleted {
		notes = append(notes, fmt.Sprintf("The task's status is %s, so its work may be unfinished.", t.Status))
	}
	return notes
}

// shortList returns the first of some paths as plain text, and how many it leaves out.
func shortList(paths []string) (first []string, more int) {
	first = []string{}
	for _, path := range slices.Sorted(slices.Values(paths))[:min(len(paths), mostNamed)] {
		first = append(first, board.Text(path))
	}
	return first, len(paths) - len(first)
}

// Diff returns a patch of the work in a task's worktree since its base. It commits nothing.
func (s Service) Diff(id string) (string, error) {
	_, t, err := s.find(id)
	if err != nil {
		return "", err
	}
	if t.Worktree == "" {
		return "", noWorktree(t)
	}
	w, err := worktreeOf(t)
	if err != nil {
		return "", err
	}
	return w.Diff(cmp.Or(t.Changes, &board.Changes{}).Commit)
}
