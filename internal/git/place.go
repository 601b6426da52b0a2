// Package git finds the worktree and branch of a directory from git's own
// files (gitrepository-layout(5)), so that following a checkout costs one stat
// and takes no lock.
package git

import (
	"os/exec"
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
	Place  board.Place
	gitDir string
	// head is the file that changes on a checkout.
	head  string
	stamp disk.Stamp
}

// Find returns the innermost worktree that holds dir. Outside git, that is dir itself.
func Find(dir string) *Checkout {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for top := dir; filepath.IsAbs(top); top = filepath.Dir(top) {
		gitDir := filepath.Join(top, ".git")
		if target, ok := strings.CutPrefix(pointer(gitDir), "gitdir: "); ok {
			gitDir = from(top, target)
		}
		if head := filepath.Join(gitDir, "HEAD"); disk.Stat(head).Exists() {
			repo := from(gitDir, pointer(filepath.Join(gitDir, "commondir")))
			c := &Checkout{Place: board.Place{Path: top, Repo: strings.TrimSuffix(repo, "/.git")}, gitDir: gitDir, head: head}
			c.Refresh()
			return c
		}
		if top == filepath.Dir(top) {
			break
		}
	}
	return &Checkout{Place: board.Place{Path: dir}, head: filepath.Join(dir, ".git")}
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
	head := pointer(filepath.Join(c.gitDir, "HEAD"))
	branch, attached := strings.CutPrefix(head, "ref: refs/heads/")
	switch {
	case !attached:
		branch = head[:min(len(head), shortHash)]
	case branch == reftableHead:
		c.head = filepath.Join(c.gitDir, "reftable", "tables.list")
		c.stamp = disk.Stat(c.head)
		out, _ := exec.Command("git", "--no-optional-locks", "-C", c.Place.Path, "branch", "--show-current").Output()
		branch = strings.TrimSpace(string(out))
	}
	c.Place.Branch = branch
}

func pointer(path string) string {
	data, _ := disk.ReadFile(path, maxPointer)
	return strings.TrimSpace(string(data))
}

func from(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
