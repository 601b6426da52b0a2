// Package worktree makes, commits, compares, applies and removes git worktrees. git is its oracle: applying gives the
// files that `git merge` would, or changes nothing, and whatever is removed can be had back. Only landing runs git hooks.
//
//	add.go, locate.go          making one, and finding it again
//	start.go                   starting from a working tree as it lies, and from other worktrees' work
//	project.go                 where a person's goes, and on which branch
//	prepare.go                 its files, the ignored ones that it needs (include.go) and its set-up (script.go)
//	commit.go                  putting its work on its branch: the files (snapshot.go) but for some (left.go),
//	                           unless git was stopped half-way (unfinished.go)
//	check.go                   running the repository's check on it
//	own.go, diff.go            telling that work from what was merged in, and showing it
//	apply.go                   merging it (merge.go) with another working tree (target.go), all or nothing (install.go)
//	settle.go                  the way out of a conflict
//	land.go                    committing and merging a person's, with their own git and hooks
//	remove.go, landed.go       taking the worktree and its branch away, with a way back (kept.go)
package worktree

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"muster/internal/git"
)

// Worktree is a linked worktree and its branch, as recorded when it was made. Locate brings an old record up to date.
type Worktree struct {
	Path   string
	GitDir string
	Branch string
	// Base is the commit at which it began.
	Base string
	// Source is the user's checkout, from which it came. It is empty if the repository has none.
	Source string
	// Last is the branch's tip as last recorded, if it was. It stands in once the repository keeps no tip.
	Last string

	// branchReused means that the branch was deleted, and that its name is now another's.
	branchReused bool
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
	return err == nil && info.IsDir() && present(w.GitDir)
}

// Shares reports whether the checkout at top belongs to the worktree's repository.
func (w Worktree) Shares(top string) bool {
	ours, ourErr := os.Stat(w.CommonDir())
	theirs, theirErr := os.Stat(git.CommonDirOf(git.DirOf(top)))
	return ourErr == nil && theirErr == nil && os.SameFile(ours, theirs)
}

// BranchTip returns the commit that the worktree's branch is at, or "" if the branch has gone.
func (w Worktree) BranchTip() string {
	if w.branchReused {
		return ""
	}
	return w.repository().CommitOf(w.ref())
}

// tip returns the latest commit of the work, which outlasts the branch. It is "" once git has dropped it.
func (w Worktree) tip(k kept) string {
	if tip := cmp.Or(w.BranchTip(), k[keptTip]); tip != "" {
		return tip
	}
	return w.repository().CommitOf(w.Last)
}

func (w Worktree) ref() string { return "refs/heads/" + w.Branch }

// repository runs what needs no files, and so works once the worktree has gone.
func (w Worktree) repository() git.Runner {
	return git.At(w.CommonDir()).WithEnv("GIT_DIR=" + w.CommonDir())
}

// plain runs git in the worktree, whatever has become of its .git file. Use files for what may run a filter.
func (w Worktree) plain() git.Runner {
	return git.At(w.Path).WithEnv("GIT_DIR="+w.GitDir, "GIT_WORK_TREE="+w.Path)
}

// commitTree makes an unsigned commit by muster. It leaves out a parent that is "".
func commitTree(r git.Runner, message, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	return r.AsMuster().Feed(message+"\n", args...)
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

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
