package delegate

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/feed"
	"muster/internal/git"
	"muster/internal/proc"
	"muster/internal/store"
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
	// Ignored are the ignored files that went, and More counts those that it leaves out.
	Ignored []string `json:"ignored,omitempty"`
	More    int      `json:"more,omitempty"`
}

// Keeping is a worktree with its branch, or a branch alone, that cleaning has left.
type Keeping struct {
	Task     string `json:"taskId"`
	Worktree string `json:"worktree,omitempty"`
	Branch   string `json:"branch"`
	Reason   string `json:"reason"`
}

// CleanTask tidies the worktree of one task, whether or not that has a group.
func (s Service) CleanTask(c Caller, id string) (*Cleaning, error) {
	if err := c.mayEdit("cleaning"); err != nil {
		return nil, err
	}
	l, t, err := s.ownWorktree(c, id)
	if err != nil {
		return nil, err
	}
	return s.clean(c, l, []*board.Task{t}), nil
}

// cleanGroup tidies the worktrees that a group's tasks made. One that they only joined is another task's.
func (s Service) cleanGroup(c Caller, key, id string) *Cleaning {
	l := s.Store.Ledger(key)
	var members, makers []*board.Task
	made := map[string]bool{"": true}
	for _, t := range l.Tasks {
		if t.Workflow != nil && t.Workflow.ID == id {
			members = append(members, t)
			if !made[t.Worktree] {
				makers = append(makers, t)
			}
		}
		made[t.Worktree] = true
	}
	keepAbandonedWork(l, members...)
	return s.clean(c, l, makers)
}

// clean goes on past a worktree that must stay, or that it fails to remove.
func (s Service) clean(c Caller, l *store.Ledger, tasks []*board.Task) *Cleaning {
	report := &Cleaning{Removed: []Removal{}}
	users := s.folderUsers(c)
	for _, t := range tasks {
		if err := s.cleanWorktree(l, t, users, report); err != nil {
			report.Kept = append(report.Kept, Keeping{Task: t.ID, Worktree: t.Worktree, Branch: t.Branch, Reason: board.Text(err.Error())})
		}
	}
	return report
}

// cleanWorktree returns why the worktree stays, or adds what it did to a report.
func (s Service) cleanWorktree(l *store.Ledger, t *board.Task, users folderUsers, report *Cleaning) error {
	w, err := worktreeOf(t)
	if err != nil {
		if _, missing := os.Lstat(t.Worktree); missing != nil {
			return nil
		}
		return err
	}
	unlock, err := s.lockRepository(w)
	if err != nil {
		return err
	}
	defer unlock()
	removal := Removal{Task: t.ID, Branch: t.Branch}
	existed := w.Exists()
	if existed {
		ignored, err := s.retire(l, t, w, users)
		if err != nil {
			return err
		}
		removal.Ignored, removal.More = shortList(ignored)
	}
	if err := w.Purge(); err != nil {
		return err
	}
	removal.DeletedAt, err = s.deleteBranch(w)
	if err != nil {
		report.Kept = append(report.Kept, Keeping{Task: t.ID, Branch: t.Branch, Reason: board.Text(err.Error())})
	}
	if existed || removal.DeletedAt != "" {
		report.Removed = append(report.Removed, removal)
	}
	return nil
}

// retire commits what a worktree holds and takes it away. It returns the ignored files that go with it.
func (s Service) retire(l *store.Ledger, t *board.Task, w git.Worktree, users folderUsers) (ignored []string, err error) {
	if err := users.checkUnused(w.Path); err != nil {
		return nil, err
	}
	if _, err := commitLate(l, t); err != nil {
		return nil, err
	}
	if err := w.CheckRemovable(); err != nil {
		return nil, err
	}
	ignored, err = w.Ignored()
	if err != nil {
		return nil, err
	}
	// No task joins it while the ledger is locked. One may have come, or come and gone, since the first look.
	whole := s.Store.Ledger(l.Key)
	return ignored, whole.Change(func() error {
		late := folderUsers{}
		late.addTasks(whole.Tasks)
		if err := late.checkUnused(w.Path); err != nil {
			return err
		}
		if _, err := commitWork(t); err != nil {
			return err
		}
		return w.Retire()
	})
}

// deleteBranch returns the commit that the branch was at, or why it stays, or neither if it had gone.
func (s Service) deleteBranch(w git.Worktree) (string, error) {
	tip := w.Tip()
	if tip == "" {
		return "", nil
	}
	applied, err := s.Store.Applied(w.Path)
	if err != nil {
		return "", err
	}
	if tip != w.Base && !slices.Contains(slices.Collect(maps.Values(applied.Commits)), tip) && !w.Merged(tip, branchPrefix+"*") {
		return "", errors.New("its work is neither applied nor merged")
	}
	if err := w.DeleteBranch(tip); err != nil {
		return "", err
	}
	return tip, nil
}

// folderUsers says who works in a folder, by its path.
type folderUsers map[string]string

func (s Service) folderUsers(c Caller) folderUsers {
	users := folderUsers{}
	for _, pid := range proc.PIDs() {
		users[proc.Dir(pid)] = fmt.Sprint("process ", pid)
	}
	for card, session := range feed.New(s.Store, s.Providers).Brief().Once().Sessions() {
		if session.State != board.Exited {
			users[disk.Resolve(card.Path)] = "a session of " + string(session.Provider)
		}
	}
	users.addTasks(s.Store.ActiveTasks())
	users[disk.Resolve(c.dir)] = "you"
	return users
}

func (u folderUsers) addTasks(tasks []*board.Task) {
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
