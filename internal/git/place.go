// Package git finds the worktree and branch of a directory from git's own
// files (gitrepository-layout(5)), so that following a checkout costs one stat
// and takes no lock.
//
// Find is the entry point for that. AddWorktree and the methods of Worktree run git itself,
// for tasks' worktrees, as do Facts and Review for any, and never a program that an agent could have planted.
package git

import (
	"cmp"
	"path/filepath"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
)

const (
	maxPointer = 8 << 10
	shortHash  = 7
	// reftableHead is what HEAD holds when the real one lies in a reftable.
	reftableHead = ".invalid"
)

// Checkout follows the worktree that holds one directory.
type Checkout struct {
	Place             board.Place
	gitDir, commonDir string
	// head is the file that changes on a checkout.
	head  string
	stamp disk.Stamp
}

// Find returns the innermost worktree that holds dir. Outside git, that is dir itself.
func Find(dir string) *Checkout {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		dir = resolved
	}
	for top := dir; filepath.IsAbs(top); top = filepath.Dir(top) {
		if c := checkoutAt(top); c != nil {
			return c
		}
		if top == filepath.Dir(top) {
			break
		}
	}
	return &Checkout{Place: board.Place{Path: dir}, head: filepath.Join(dir, ".git")}
}

// checkoutAt returns nil unless top is the top of a worktree.
func checkoutAt(top string) *Checkout {
	gitDir := gitDirOf(top)
	head := filepath.Join(gitDir, "HEAD")
	if !disk.Stat(head).Exists() {
		return nil
	}
	commonDir := commonDirOf(gitDir)
	place := board.Place{Path: top, Repo: strings.TrimSuffix(commonDir, "/.git")}
	if project := projectOf(top, gitDir, commonDir); project != top {
		place.Project = project
	}
	c := &Checkout{Place: place, gitDir: gitDir, commonDir: commonDir, head: head}
	c.Refresh()
	return c
}

func gitDirOf(top string) string {
	gitDir := filepath.Join(top, ".git")
	if target, linked := strings.CutPrefix(readPointer(gitDir), "gitdir: "); linked {
		return resolveFrom(top, target)
	}
	return gitDir
}

func commonDirOf(gitDir string) string {
	return resolveFrom(gitDir, readPointer(filepath.Join(gitDir, "commondir")))
}

// projectOf returns the folder whose name people know a worktree's repository by. For x.git that is x, which need not exist.
func projectOf(top, gitDir, commonDir string) string {
	if gitDir == commonDir {
		return cmp.Or(superproject(top, gitDir), top)
	}
	parent := filepath.Dir(commonDir)
	if filepath.Base(commonDir) == ".bare" || gitDirOf(parent) == commonDir {
		return parent
	}
	return strings.TrimSuffix(commonDir, ".git")
}

// superproject returns the worktree above top that keeps gitDir among its submodules, or "".
func superproject(top, gitDir string) string {
	for dir := top; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if strings.HasPrefix(gitDir, gitDirOf(dir)+"/modules/") {
			return dir
		}
	}
	return ""
}

// Refresh follows a checkout, or a `git init`.
func (c *Checkout) Refresh() {
	if !c.stamp.Changed(c.head) {
		return
	}
	if c.gitDir == "" {
		if found := Find(c.Place.Path); found.gitDir != "" {
			*c = *found
		}
		return
	}
	head := readPointer(filepath.Join(c.gitDir, "HEAD"))
	branch, attached := strings.CutPrefix(head, "ref: refs/heads/")
	switch {
	case !attached:
		branch = abbreviated(head)
	case branch == reftableHead:
		c.head = filepath.Join(c.gitDir, "reftable", "tables.list")
		c.stamp = disk.Stat(c.head)
		branch = c.ask("branch", "--show-current")
		if branch == "" {
			branch = abbreviated(c.ask("rev-parse", "--verify", "-q", "HEAD"))
		}
	}
	c.Place.Branch = branch
}

// ask returns what git prints, which is nothing if it is missing or too old for the repository.
func (c *Checkout) ask(args ...string) string {
	out, _ := runner{dir: c.Place.Path}.text(args...)
	return out
}

func abbreviated(hash string) string { return hash[:min(len(hash), shortHash)] }

// readPointer reads one of the one-line files by which git names a folder or a branch. It is "" for anything else.
func readPointer(path string) string {
	data, _ := disk.ReadFile(path, maxPointer)
	return strings.TrimSpace(string(data))
}

func resolveFrom(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// History changes when a commit, merge or reset is made in a worktree, or in its repository's main one.
type History [2]disk.Stamp

// History costs two stats, and starts no git.
func (c *Checkout) History() History {
	if c.gitDir == "" {
		return History{}
	}
	own := disk.Stat(c.gitDir + "/logs/HEAD")
	if c.commonDir == c.gitDir {
		return History{own, own}
	}
	return History{own, disk.Stat(c.commonDir + "/logs/HEAD")}
}

// Files returns the paths that Refresh and History look at.
func (c *Checkout) Files() []string {
	if c.gitDir == "" {
		return []string{c.head}
	}
	return []string{c.head, c.gitDir + "/logs/HEAD", c.commonDir + "/logs/HEAD"}
}
