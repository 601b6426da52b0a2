package git

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/disk"
)

// madeFor begins a branch's reflog, before its worktree's name. A deleted branch's name can be given out again.
const madeFor = "muster: made for "

// Recover fills in the git directory and the base of a worktree whose record lacks them. near is a folder in its repository.
func (w Worktree) Recover(near string) (Worktree, error) {
	if w.GitDir == "" {
		w.GitDir = registration(w.Path, near)
	}
	if w.GitDir == "" {
		return w, fmt.Errorf("no repository knows the worktree %s", w.Path)
	}
	if w.Base != "" && w.Exists() {
		return w, nil
	}
	r := w.repository()
	log, _ := r.text("log", "--walk-reflogs", "--format=%H %gs", w.ref(), "--")
	first, reason, _ := strings.Cut(log[strings.LastIndex(log, "\n")+1:], " ")
	if owner, ours := strings.CutPrefix(reason, madeFor); ours && owner != filepath.Base(w.Path) {
		return w, fmt.Errorf("the worktree %s and its branch have been removed, and %s is now another task's", w.Path, w.Branch)
	}
	if w.Base == "" && strings.HasPrefix(reason, "branch: Created from") {
		w.Base = first
	}
	if w.Base != "" {
		return w, nil
	}
	var err error
	w.Base, err = r.text("merge-base", "HEAD", cmp.Or(r.commitOf(w.ref()), w.ref()))
	return w, err
}

// registration returns the git directory, outside a worktree, that names it as its own.
func registration(path, near string) string {
	var candidates []string
	common := ""
	if c := Find(near); c.gitDir != "" {
		common = commonDirOf(c.gitDir)
		candidates = append(candidates, filepath.Join(common, "worktrees", filepath.Base(path)))
	}
	top := disk.Resolve(path)
	for _, gitDir := range append(candidates, disk.Resolve(gitDirOf(path))) {
		named := resolveFrom(gitDir, readPointer(filepath.Join(gitDir, "gitdir")))
		if disk.Resolve(filepath.Dir(named)) == top && !strings.HasPrefix(gitDir, top+"/") {
			return gitDir
		}
	}
	if _, err := os.Lstat(path); err != nil && common != "" {
		// The branch outlasts a worktree that was removed.
		return candidates[0]
	}
	return ""
}
