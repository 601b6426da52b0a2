package worktree

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/text"
)

// madeFor begins a branch's reflog, before its worktree's name. A deleted branch's name can be given out again.
const madeFor = "muster: made for "

// Locate brings a recorded worktree up to date: its repository may have moved, and the oldest records lack
// a git directory and a base. near are folders that may be in the repository, the user's checkout first.
func (w Worktree) Locate(near ...string) (Worktree, error) {
	recorded := w.CommonDir()
	if !present(w.GitDir) && (present(w.Path) || !present(recorded)) {
		w.GitDir = cmp.Or(w.findGitDir(near), w.GitDir)
	}
	switch {
	case w.GitDir == "":
		return w, fmt.Errorf("no repository knows the worktree %s", text.Line(w.Path))
	case !present(w.CommonDir()):
		return w, fmt.Errorf("its repository is no longer at %s; if that was moved, run this from where it is now", text.Line(recorded))
	}
	w.Source = w.findSource(near)
	if w.Exists() && !present(git.DirOf(w.Path)) {
		_ = w.repository().Do("worktree", "repair", w.Path) // muster's own git works either way.
	}
	if w.Base != "" && w.Exists() {
		return w, nil
	}
	return w.withBranchHistory()
}

// findGitDir returns the worktree's git directory in one of the repositories that are near, or "".
func (w Worktree) findGitDir(near []string) string {
	top := disk.Resolve(w.Path)
	var candidates []string
	for _, dir := range near {
		if place := git.Find(dir).Place; place.Repo != "" {
			common := git.CommonDirOf(git.DirOf(place.Path))
			candidates = append(candidates, filepath.Join(common, "worktrees", filepath.Base(cmp.Or(w.GitDir, w.Path))))
		}
	}
	for _, gitDir := range append(candidates, disk.Resolve(git.DirOf(w.Path))) {
		if named := git.TopOf(gitDir); named != "" && disk.Resolve(named) == top && !strings.HasPrefix(gitDir, top+"/") {
			return gitDir
		}
	}
	if present(w.Path) {
		return ""
	}
	// The work outlasts a worktree that was removed.
	for _, w.GitDir = range candidates {
		if r := w.repository(); r.CommitOf(w.keptRef(keptTip)) != "" || r.CommitOf(cmp.Or(w.Last, w.ref())) != "" {
			return w.GitDir
		}
	}
	return ""
}

// findSource returns the first other checkout of the repository that is near, or else its main one, or "".
func (w Worktree) findSource(near []string) string {
	for _, dir := range append(near, filepath.Dir(w.CommonDir())) {
		if top := git.Find(dir).Place.Path; filepath.IsAbs(top) && w.Shares(top) && top != disk.Resolve(w.Path) {
			return top
		}
	}
	return ""
}

// withBranchHistory asks the branch's reflog whose the branch is, and where it began.
func (w Worktree) withBranchHistory() (Worktree, error) {
	r := w.repository()
	log, _ := r.Text("log", "--walk-reflogs", "--format=%H %gs", w.ref(), "--")
	first, reason, _ := strings.Cut(log[strings.LastIndex(log, "\n")+1:], " ")
	if owner, named := strings.CutPrefix(reason, madeFor); named {
		w.branchReused = owner != filepath.Base(w.Path)
	} else if !w.Exists() {
		w.branchReused = w.branchHasAnothersWork()
	}
	if w.Base == "" && strings.HasPrefix(reason, "branch: Created from") {
		w.Base = first
	}
	if w.Base != "" {
		return w, nil
	}
	tip := cmp.Or(w.BranchTip(), r.CommitOf(w.keptRef(keptTip)))
	if tip == "" {
		return w, w.errGone()
	}
	var err error
	w.Base, err = r.Text("merge-base", "HEAD", tip)
	return w, err
}

// branchHasAnothersWork is for a branch whose reflog has expired. It is still this
// worktree's if it is where muster left it, or if only people have added to it.
func (w Worktree) branchHasAnothersWork() bool {
	r := w.repository()
	k, _ := w.kept()
	last := cmp.Or(k[keptTip], w.Last)
	tip := r.CommitOf(w.ref())
	switch {
	case len(k.all(keptDeleted)) > 0 && tip != last:
		return true
	case last == "" || tip == last:
		return false
	case last == w.Base || !r.Holds(tip, last):
		return true
	}
	byMuster, _ := r.Text("rev-list", "-1", "--author="+git.MusterEmail, last+".."+tip, "--")
	return byMuster != ""
}

func (w Worktree) errGone() error {
	return fmt.Errorf("the worktree and its branch %s have been removed, and git no longer has their work", w.Branch)
}
