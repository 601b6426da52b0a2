package delegate

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/alive"
	"muster/internal/delegate/run"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/worktree"
)

// Cleaning is what a caller is told of worktrees that it has had tidied.
type Cleaning struct {
	Removed []Removal `json:"removed"`
	// Kept names each worktree and branch that stays, and why.
	Kept []Keeping `json:"kept,omitempty"`
}

// Removal is a worktree that has gone, or the branch that one left.
type Removal struct {
	Task   string `json:"taskId"`
	Branch string `json:"branch"`
	// DeletedAt is the commit that the branch was at, if it went too.
	DeletedAt string `json:"deletedAt,omitempty"`
	// Ignored are the files that git did not hold, which are now in the folder Trash. More counts those that it leaves out.
	Ignored []string `json:"ignored,omitempty"`
	More    int      `json:"more,omitempty"`
	Trash   string   `json:"trash,omitempty"`
	// BranchOnly means that the worktree had gone before.
	BranchOnly bool `json:"-"`
}

// Keeping is a worktree with its branch, or a branch alone, that cleaning has left.
type Keeping struct {
	Task     string `json:"taskId"`
	Worktree string `json:"worktree,omitempty"`
	Branch   string `json:"branch"`
	Reason   string `json:"reason"`
}

// Tidying says what becomes of a branch whose work is nowhere else.
type Tidying bool

// Discarding deletes it all the same. Its commits can be had back for 30 days.
const (
	KeepingWork Tidying = false
	Discarding  Tidying = true
)

// CleanTask tidies the worktree of one task, whether or not that has a group.
func (s Service) CleanTask(c Caller, id string, how Tidying) (*Cleaning, error) {
	tasks, err := s.cleanable(c, id)
	if err != nil {
		return nil, err
	}
	return s.clean(c, tasks, how), nil
}

// cleanable returns some tasks, if all have worktrees that the caller may remove.
func (s Service) cleanable(c Caller, ids ...string) (tasks []*ledger.Task, err error) {
	if err := c.mayEdit("cleaning"); err != nil {
		return nil, err
	}
	for _, id := range ids {
		_, t, err := s.ownWorktree(c, id)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// cleanGroup tidies the worktrees that a group's tasks made. One that they only joined is another task's.
func (s Service) cleanGroup(c Caller, ledgers []*ledger.Ledger, id string) *Cleaning {
	var makers []*ledger.Task
	made := map[string]bool{"": true}
	for _, part := range ledgers {
		l := ledger.Open(s.Store, part.Key)
		var members []*ledger.Task
		for _, t := range l.Tasks() {
			if t.Workflow != nil && t.Workflow.ID == id {
				members = append(members, t)
				if !made[t.Worktree] {
					makers = append(makers, t)
				}
			}
			made[t.Worktree] = true
		}
		run.KeepAbandonedWork(l, members...)
	}
	return s.clean(c, makers, KeepingWork)
}

// clean goes on past a worktree that must stay, or that it fails to remove.
func (s Service) clean(c Caller, tasks []*ledger.Task, how Tidying) *Cleaning {
	report := &Cleaning{Removed: []Removal{}}
	users := s.folderUsers(c)
	repositories := map[string]worktree.Worktree{}
	for _, t := range tasks {
		w, err := s.cleanWorktree(c, t.ID, users, how, report)
		if err != nil {
			report.Kept = append(report.Kept, Keeping{Task: t.ID, Worktree: t.Worktree, Branch: t.Branch, Reason: text.Line(err.Error())})
		} else if w.GitDir != "" {
			repositories[w.CommonDir()] = w
		}
	}
	for _, w := range repositories {
		_ = w.Expire(time.Now()) // The next cleaning tries again.
	}
	s.discardAbandonedWorktrees()
	s.Store.PruneLeftovers(time.Now())
	return report
}

// cleanWorktree returns why a task's worktree stays, or adds what it did to a report.
func (s Service) cleanWorktree(c Caller, id string, users folderUsers, how Tidying, report *Cleaning) (worktree.Worktree, error) {
	l, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return worktree.Worktree{}, err
	}
	w, err := run.WorktreeOf(run.LastCommitted(l, t), c.dir)
	if err != nil {
		if _, missing := os.Lstat(t.Worktree); missing != nil {
			err = nil
		}
		return worktree.Worktree{}, err
	}
	unlock, err := s.LockRepository(w)
	if err != nil {
		return w, err
	}
	defer unlock()
	removal := Removal{Task: t.ID, Branch: t.Branch, BranchOnly: !w.Exists()}
	trash := filepath.Join(s.Store.Dir(store.Trash), filepath.Base(w.Path))
	var trashed []string
	if removal.BranchOnly {
		err = w.Purge(trash)
	} else {
		trashed, err = removeWorktree(l, t, w, users, trash)
	}
	if err != nil {
		return w, err
	}
	if len(trashed) > 0 {
		removal.Ignored, removal.More = shortList(trashed)
		removal.Trash = trash
	}
	removal.DeletedAt, err = s.deleteBranch(c, w, how)
	if err != nil {
		report.Kept = append(report.Kept, Keeping{Task: t.ID, Branch: t.Branch, Reason: text.Line(err.Error())})
	}
	if !removal.BranchOnly || removal.DeletedAt != "" {
		report.Removed = append(report.Removed, removal)
	}
	return w, nil
}

// removeWorktree commits what a worktree holds and takes it away. It returns the files that went to the trash.
func removeWorktree(l *ledger.Ledger, t *ledger.Task, w worktree.Worktree, users folderUsers, trash string) ([]string, error) {
	if err := users.checkUnused(w.Path); err != nil {
		return nil, err
	}
	work, err := run.CommitLate(l, t, w)
	if err != nil {
		return nil, err
	}
	if err := w.CheckRemovable(work); err != nil {
		return nil, err
	}
	// No task joins it while the ledger is locked. One may have come since the first look.
	return w.Remove(work, trash, func(retire func() error) error {
		return l.Change(func() error {
			late := folderUsers{}
			late.addTasks(l.InWorktree(t))
			if err := late.checkUnused(w.Path); err != nil {
				return err
			}
			return retire()
		})
	})
}

// deleteBranch returns the commit that the branch was at, or why it stays, or neither if it had gone.
func (s Service) deleteBranch(c Caller, w worktree.Worktree, how Tidying) (string, error) {
	tip := w.BranchTip()
	if tip == "" {
		return "", nil
	}
	if how == KeepingWork {
		if err := s.checkLanded(c, w, tip); err != nil {
			return "", err
		}
	}
	if err := w.DeleteBranch(tip); err != nil {
		return "", err
	}
	return tip, nil
}

// checkLanded says why deleting a branch would lose work, if it would.
func (s Service) checkLanded(c Caller, w worktree.Worktree, tip string) error {
	applied, err := s.Store.Applied(w.Path)
	if err != nil {
		return err
	}
	var targets []worktree.Target
	for _, top := range append(applied.Tops, git.Find(c.dir).Place.Path, w.Source) {
		if target := s.Target(top); top != "" && w.Shares(top) && !slices.ContainsFunc(targets, sameTop(top)) {
			targets = append(targets, target)
		}
	}
	landed, err := w.HasLanded(tip, branchPrefix+"*", targets...)
	switch {
	case err != nil:
		return err
	case !landed && len(applied.Commits) > 0:
		return errors.New("its work was applied, but not all of it is in your files now")
	case !landed:
		return errors.New("its work is neither applied nor merged")
	}
	return nil
}

func sameTop(top string) func(worktree.Target) bool {
	return func(t worktree.Target) bool { return t.Top == top }
}

// folderUsers says who works in a folder, by its path.
type folderUsers map[string]string

func (s Service) folderUsers(c Caller) folderUsers {
	users := folderUsers{}
	for _, pid := range proc.PIDs() {
		if dir := proc.Dir(pid); dir != "" && dir != "/" && isUser(pid) {
			users[dir] = fmt.Sprint("process ", pid)
		}
	}
	for _, lead := range alive.Sessions(s.Store, s.Providers) {
		users[disk.Resolve(lead.Dir)] = "a session of " + string(lead.Provider)
	}
	users.addTasks(ledger.ActiveTasks(s.Store))
	users[disk.Resolve(c.dir)] = "you"
	return users
}

// isUser reports whether a process still runs, and is no part of a git that muster has started.
// A dashboard looks into a worktree just when its task has ended, which is when a lead cleans.
func isUser(pid int) bool {
	lineage := slices.Collect(proc.Lineage(pid))
	for i := 1; i < len(lineage); i++ {
		child, parent := lineage[i-1], lineage[i]
		// A new process has its parent's name until it has become git.
		starting := i == 1 && child.Name == parent.Name
		if proc.IsMuster(parent) && (child.Name == "git" || starting) {
			return false
		}
	}
	return len(lineage) > 0
}

func (u folderUsers) addTasks(tasks []*ledger.Task) {
	for _, t := range tasks {
		if t.Status.Active() {
			u[disk.Resolve(t.Dir)] = "task " + t.ID
		}
	}
}

func (u folderUsers) checkUnused(worktree string) error {
	top := disk.Resolve(worktree) + "/"
	for _, dir := range slices.Sorted(maps.Keys(u)) {
		if strings.HasPrefix(dir+"/", top) {
			return errors.New("it is in use by " + u[dir])
		}
	}
	return nil
}
