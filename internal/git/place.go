// Package git finds the worktree and branch of a directory from git's own
// files (gitrepository-layout(5)), so that following a checkout costs one stat
// and takes no lock.
//
// Find is the entry point for that. A Runner runs git itself, as Look and Review do for any worktree.
package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	// files is what Files returns, once it has been asked.
	files []string
}

// Find returns the innermost worktree that holds dir. Outside git, that is dir itself.
func Find(dir string) *Checkout {
	if resolved, err := disk.RealPath(dir); err == nil && dir != "" {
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
	gitDir := DirOf(top)
	head := filepath.Join(gitDir, "HEAD")
	if !disk.Stat(head).Exists() {
		return nil
	}
	commonDir := CommonDirOf(gitDir)
	place := board.Place{Path: top, Repo: strings.TrimSuffix(commonDir, "/.git"), Linked: gitDir != commonDir}
	if project := projectOf(top, gitDir, commonDir); project != top {
		place.Project = project
	}
	c := &Checkout{Place: place, gitDir: gitDir, commonDir: commonDir, head: head}
	c.Refresh()
	return c
}

// DirOf returns the git directory of the worktree at top.
func DirOf(top string) string {
	gitDir := filepath.Join(top, ".git")
	if target, linked := strings.CutPrefix(readPointer(gitDir), "gitdir: "); linked {
		return resolveFrom(top, target)
	}
	return gitDir
}

// CommonDirOf returns the git directory that a worktree's own shares with the rest of its repository.
func CommonDirOf(gitDir string) string {
	return resolveFrom(gitDir, readPointer(filepath.Join(gitDir, "commondir")))
}

// TopOf returns the linked worktree that a git directory names as its own, or "".
func TopOf(gitDir string) string {
	named := readPointer(filepath.Join(gitDir, "gitdir"))
	if named == "" {
		return ""
	}
	return filepath.Dir(resolveFrom(gitDir, named))
}

// projectOf returns the folder whose name people know a worktree's repository by. For x.git that is x, which need not exist.
func projectOf(top, gitDir, commonDir string) string {
	if gitDir == commonDir {
		return cmp.Or(superproject(top, gitDir), top)
	}
	return ProjectOf(commonDir)
}

// ProjectOf returns the folder that the repository with a git directory is known by.
func ProjectOf(commonDir string) string {
	parent := filepath.Dir(commonDir)
	if filepath.Base(commonDir) == ".bare" || DirOf(parent) == commonDir {
		return parent
	}
	return strings.TrimSuffix(commonDir, ".git")
}

// superproject returns the worktree above top that keeps gitDir among its submodules, or "".
func superproject(top, gitDir string) string {
	for dir := top; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if strings.HasPrefix(gitDir, DirOf(dir)+"/modules/") {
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
	out, _ := Runner{dir: c.Place.Path}.Text(args...)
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

// History changes when a worktree's counts may have: at a commit there or on the default branch, a fetch, a push or an apply.
type History int64

// History costs a few stats, and starts no git.
func (c *Checkout) History() (h History) {
	for _, file := range append(slices.Clip(c.historyFiles()), c.commonDir+"/"+remotePrefix+"origin/"+c.Place.Branch) {
		stamp := disk.Stat(file)
		h += History(stamp.ModTime + stamp.Size + int64(stamp.Inode))
	}
	return h
}

// historyFiles returns the paths that History looks at.
func (c *Checkout) historyFiles() []string {
	if c.gitDir == "" {
		return []string{c.head}
	}
	if c.files == nil {
		c.files = []string{c.gitDir + "/HEAD", c.gitDir + "/logs/HEAD", c.commonDir + "/logs/HEAD"}
		c.files = append(c.files, c.defaultBranchFiles()...)
	}
	return c.files
}

// defaultBranchFiles returns where git writes when the default branch moves, here or on a remote.
func (c *Checkout) defaultBranchFiles() (files []string) {
	if table := c.commonDir + "/reftable/tables.list"; disk.Stat(table).Exists() {
		return []string{table, c.gitDir + "/reftable/tables.list"}
	}
	names := usualDefaults()
	for _, remote := range slices.Backward(usualRemotes()) {
		head := readPointer(filepath.Join(c.commonDir, remotePrefix, remote, "HEAD"))
		if name, found := strings.CutPrefix(head, "ref: "+remotePrefix+remote+"/"); found {
			names = []string{name}
		}
	}
	for _, name := range names {
		files = append(files, filepath.Join(c.commonDir, localPrefix, name))
		for _, remote := range usualRemotes() {
			files = append(files, filepath.Join(c.commonDir, remotePrefix, remote, name))
		}
	}
	return files
}

// Stir changes the History of the worktree at top, for work that was done there without git.
func Stir(top string) error {
	return os.Chtimes(filepath.Join(DirOf(top), "HEAD"), time.Time{}, time.Now())
}
