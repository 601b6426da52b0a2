package git

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// Worktree is a worktree that muster made, as recorded before any child ran in it.
// Nothing that it holds is trusted: not its .git file, its attributes or its scripts.
type Worktree struct {
	Path   string
	GitDir string
	Branch string
	// Base is the commit at which it began.
	Base string
	// Filters holds the only filter commands that may run on its files, by their keys in git's settings.
	Filters map[string]string
}

// CommonDir returns the git directory that the worktree shares with the rest of its repository.
func (w Worktree) CommonDir() string {
	if parent := filepath.Dir(w.GitDir); filepath.Base(parent) == "worktrees" {
		return filepath.Dir(parent)
	}
	return w.GitDir
}

// Exists reports whether the worktree is still there.
func (w Worktree) Exists() bool {
	info, err := os.Lstat(w.Path)
	_, registered := os.Stat(w.GitDir)
	return err == nil && info.IsDir() && registered == nil
}

func (w Worktree) ref() string { return "refs/heads/" + w.Branch }

// repository runs what needs no files, and so works once the worktree has gone.
func (w Worktree) repository() runner {
	return runner{dir: w.CommonDir(), env: []string{"GIT_DIR=" + w.CommonDir()}}
}

func (w Worktree) files() (runner, error) {
	r := runner{dir: w.Path, env: []string{"GIT_DIR=" + w.GitDir, "GIT_COMMON_DIR=" + w.CommonDir(), "GIT_WORK_TREE=" + w.Path}}
	return r.withOnlyFilters(w.Filters)
}

// Commit puts all that the worktree holds, but for ignored files and other repositories, on its branch.
// It changes no file in it, and does nothing if the branch has it all.
func (w Worktree) Commit(message string) error {
	lock, err := lockDir(w.GitDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	r, err := w.files()
	if err != nil {
		return err
	}
	tip := r.commitOf(w.ref())
	head := r.commitOf("HEAD")
	index, tree, err := w.snapshot(r, cmp.Or(head, tip, w.Base))
	if err != nil {
		return err
	}
	defer dropIndex(index)
	if head != tip && r.holds(tip, head) && tree == r.treeOf(head) {
		// HEAD was left at an older commit, as by a bisection. Committing its files would undo the later ones.
		return nil
	}
	commit, err := commitTree(r, tree, parentsOf(r, cmp.Or(tip, w.Base), head), message)
	if err != nil {
		return err
	}
	if commit != tip {
		if err := w.moveBranch(tip, commit); err != nil {
			return err
		}
	}
	if on, _ := r.text("symbolic-ref", "--quiet", "HEAD"); on != w.ref() {
		return nil
	}
	return os.Rename(index, filepath.Join(w.GitDir, "index"))
}

// lockDir waits for a folder's lock, which is held until the file is closed.
func lockDir(path string) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// parentsOf keeps the commits that a child made after moving HEAD off its branch.
func parentsOf(r runner, tip, head string) []string {
	switch {
	case head == "" || head == tip || r.holds(tip, head):
		return []string{tip}
	case r.holds(head, tip):
		return []string{head}
	}
	return []string{tip, head}
}

// commitTree returns the only parent itself if it has that tree.
func commitTree(r runner, tree string, parents []string, message string) (string, error) {
	if len(parents) == 1 && r.treeOf(parents[0]) == tree {
		return parents[0], nil
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	r = r.withEnv("GIT_AUTHOR_NAME=muster", "GIT_AUTHOR_EMAIL=muster@localhost",
		"GIT_COMMITTER_NAME=muster", "GIT_COMMITTER_EMAIL=muster@localhost")
	return r.feed(message+"\n", args...)
}

// moveBranch takes a lock that is held for two seconds to be a killed git's.
func (w Worktree) moveBranch(from, to string) error {
	r := w.repository().withSetting("core.filesRefLockTimeout", "2000")
	args := []string{"update-ref", "--no-deref", "-m", "muster: keep a task's work", w.ref(), to, from}
	err := r.do(args...)
	if err != nil && os.Remove(filepath.Join(w.CommonDir(), w.ref()+".lock")) == nil {
		return r.do(args...)
	}
	return err
}
