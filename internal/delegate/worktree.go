package delegate

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"muster/internal/delegate/run"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/worktree"
)

const (
	branchPrefix = "muster/"
	// maxSlug counts letters, which take up to four of the 255 bytes in a file's name.
	maxSlug = 40
)

// isolated reports whether the task gets a new worktree. Naming a base asks for one.
func (r Order) isolated() bool {
	return r.WorktreeOf == "" && (r.Isolation == IsolationWorktree || r.Base != "")
}

func (r Order) validatePlace() error {
	return errors.Join(
		require(r.WorktreeOf == "" || r.Base == "",
			"base is where a new worktree starts, and worktreeOf names one that exists; give only one"),
		require(r.WorktreeOf == "" || r.Isolation != IsolationWorktree,
			`isolation "worktree" makes a new worktree, and worktreeOf names one that exists; give only one`),
		require(r.Base == "" || r.Isolation != IsolationShared, `base is where a new worktree starts, so it needs isolation "worktree"`))
}

// locate settles which worktree a task joins, or at which commit its own will start. It makes nothing.
func (s Service) locate(c Caller, r Order, t *ledger.Task) error {
	if err := s.checkOwnSettings(c, r, t); err != nil {
		return err
	}
	if r.WorktreeOf != "" {
		t.Guarded = !c.person
		return s.joinWorktree(c, r.WorktreeOf, t)
	}
	if !r.isolated() {
		return nil
	}
	from := git.Find(t.Dir).Place
	if from.Repo == "" {
		return fmt.Errorf(`isolation "worktree" needs a git repository, and %s is not in one`, t.Dir)
	}
	var err error
	t.Base, err = worktree.ResolveCommit(from.Path, cmp.Or(r.Base, "HEAD"))
	if err != nil {
		if _, unfit := git.Version(); unfit != nil {
			return unfit
		}
		return fmt.Errorf("no worktree can start there: %w; give as base a branch, tag or commit that exists", err)
	}
	t.StartsAfter = len(t.After) > 0
	if r.Base == "" {
		t.From = from.Path
		if c.task != nil {
			t.Host = run.HostOf(c.task)
		}
	}
	if r.Base == "" || c.person {
		return nil
	}
	byChildren, err := worktree.ChangedOnlyOn(from.Path, branchPrefix+"*", t.Base)
	if named := s.NameSettings(byChildren); named != "" {
		return fmt.Errorf("a child changed %s in that base, and agents' settings are a person's to change; "+
			"choose another base, or ask the user to merge it", named)
	}
	return err
}

// joinWorktree puts a task where an earlier one of the caller's ran.
func (s Service) joinWorktree(c Caller, id string, t *ledger.Task) error {
	l, host, err := ledger.Find(s.Store, id)
	if err != nil {
		return err
	}
	if !s.owns(c, l, host) {
		return fmt.Errorf("%s is another thread's task; worktreeOf takes a taskId that this thread was given", host.ID)
	}
	if host.Worktree == "" {
		return fmt.Errorf("%s has no worktree: it ran in %s; leave worktreeOf out", host.ID, host.Dir)
	}
	w, err := presentWorktree(host, c.dir)
	if err != nil {
		return err
	}
	if err := s.checkSettingsOnDisk(c, host); err != nil {
		return err
	}
	t.NoSetup = host.NoSetup
	if w.Unprepared() && !host.Status.Active() && !host.NoSetup {
		if err := c.mayEdit("preparing that worktree again"); err != nil {
			return err
		}
	}
	if maker := l.InWorktree(host)[0]; maker.StartsAfter && w.Unstarted() {
		awaitHost(t, host, maker)
	}
	below, _ := filepath.Rel(host.Worktree, host.Dir)
	enter(t, w, below)
	return nil
}

// presentWorktree returns a task's worktree, unless it has been removed.
func presentWorktree(t *ledger.Task, near string) (worktree.Worktree, error) {
	w, err := run.WorktreeOf(t, near)
	if _, missing := os.Lstat(t.Worktree); missing != nil || err == nil && !w.Exists() {
		return w, fmt.Errorf("the worktree of %s is gone; if its branch is left, start a new task with base %q", t.ID, t.Branch)
	}
	return w, err
}

// isolate gives a task a worktree and branch of its own, and notes that until settle is told whether the task was committed.
// left is what its start lacks of the caller's files.
func (s Service) isolate(c Caller, l *ledger.Ledger, t *ledger.Task) (settle func(committed bool) error, left []worktree.Left, err error) {
	from := git.Find(t.Dir).Place
	name := filepath.Base(from.Repo) + "-" + strings.ToLower(rand.Text()[:8])
	path := filepath.Join(s.Store.Dir(store.Worktrees), name)
	self, _ := proc.Lookup(os.Getpid())
	note := store.NewWorktree{Path: path, From: from.Path, Ledger: l.Key, Maker: self.Process, Machine: proc.Here()}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), s.Store.NoteNewWorktree(note)); err != nil {
		return nil, nil, err
	}
	settle = func(committed bool) error {
		defer s.Store.ForgetNewWorktree(path)
		if committed {
			return nil
		}
		return worktree.Discard(from.Path, path)
	}
	named := t.Base
	w, left, err := s.add(worktree.Worktree{Path: path, Branch: branchName(t), Base: named, Source: from.Path}, t)
	if err != nil {
		return nil, nil, errors.Join(err, settle(false))
	}
	// Whatever is not the user's own last commit may hold a child's changes.
	isUsers := c.depth == 0 && t.From != "" && w.Base == named && !t.StartsAfter
	t.NoSetup = session.Edit.Exceeds(c.ceiling) && !isUsers
	below, _ := filepath.Rel(from.Path, disk.Resolve(t.Dir))
	w.MakeFolder(below)
	enter(t, w, below)
	return settle, left, nil
}

// add makes a task's worktree. If that is to start from the caller's files as they are now, it looks at those meanwhile.
func (s Service) add(w worktree.Worktree, t *ledger.Task) (_ worktree.Worktree, left []worktree.Left, err error) {
	base := w.Base
	var freezing sync.WaitGroup
	var freezeErr error
	if t.From != "" && !t.StartsAfter {
		freezing.Go(func() { base, left, freezeErr = s.FreezeParent(t, base) })
	}
	w, err = w.Add(w.Source)
	freezing.Wait()
	if err == nil && freezeErr != nil {
		err = fmt.Errorf(`no worktree can start from your files: %w; with base "HEAD" it starts without what is uncommitted`, freezeErr)
	}
	if err != nil || base == w.Base {
		return w, left, err
	}
	w.Base = base
	return w, left, w.MoveToBase()
}

// discardAbandonedWorktrees removes those whose maker was killed before any task had them.
func (s Service) discardAbandonedWorktrees() {
	notes, _ := store.Load[store.NewWorktree](s.Store.Dir(store.NewWorktrees))
	for _, n := range notes {
		if proc.Elsewhere(n.Machine) != "" || proc.Alive(n.Maker) {
			continue
		}
		l := ledger.Open(s.Store, n.Ledger)
		taken := slices.ContainsFunc(l.Tasks(), func(t *ledger.Task) bool { return t.Worktree == n.Path })
		if taken || len(l.Faults()) == 0 && worktree.Abandon(n.From, n.Path) == nil {
			s.Store.ForgetNewWorktree(n.Path)
		}
	}
}

// enter has a task run in a folder of a worktree, or at its top if it has no such folder.
func enter(t *ledger.Task, w worktree.Worktree, below string) {
	t.Worktree = w.Path
	t.Branch = w.Branch
	t.Base = w.Base
	t.GitDir = w.GitDir
	t.Dir = w.Path
	dir := filepath.Join(w.Path, below)
	if info, err := os.Stat(dir); err == nil && info.IsDir() && run.Within(w.Path, dir) {
		t.Dir = dir
	}
}

func branchName(t *ledger.Task) string {
	var group, key string
	if t.Workflow != nil {
		group = t.Workflow.ID
		key = t.Workflow.Key
	}
	return branchPrefix + cmp.Or(slug(group), "tasks") + "/" + cmp.Or(slug(t.Title), slug(key), slug(t.Gist), "task")
}

func slug(name string) string { return text.Dashed(name, maxSlug) }

// checkSettings refuses an agent while a child has changed an agent's settings in a task's worktree.
// A person passes, and so does a task that runs in no worktree.
func (s Service) checkSettings(c Caller, t *ledger.Task) error {
	if c.person {
		return nil
	}
	return s.CheckSettingsAmong(worktree.Worktree.Touched, t, c.dir)
}

// checkSettingsOnDisk is for a child that is to run in the worktree. It loads nothing from the branch.
func (s Service) checkSettingsOnDisk(c Caller, t *ledger.Task) error {
	if c.person {
		return nil
	}
	return s.CheckSettingsAmong(worktree.Worktree.TouchedOnDisk, t, c.dir)
}

// checkOwnSettings refuses a calling task whose own children would load settings that were changed in its worktree.
// If the new task t is to run there, it is marked to be checked again when it starts.
func (s Service) checkOwnSettings(c Caller, r Order, t *ledger.Task) error {
	if c.depth == 0 {
		return nil
	}
	_, own, err := ledger.Find(s.Store, c.ledger)
	if err != nil {
		return err
	}
	if r.isolated() {
		// A new worktree gets what the branch holds.
		return s.checkSettings(c, own)
	}
	if r.WorktreeOf == "" {
		t.Host = run.HostOf(own)
		t.Guarded = t.Host != "" && !c.person
	}
	return s.checkSettingsOnDisk(c, own)
}
