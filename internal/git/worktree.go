package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
)

// ResolveCommit returns the commit that a ref names in the checkout at top.
func ResolveCommit(top, ref string) (string, error) {
	r := runner{dir: top}
	if err := r.do("rev-parse", "--git-dir"); err != nil {
		return "", err
	}
	commit := r.commitOf(ref)
	if commit == "" {
		return "", fmt.Errorf("%q names no commit in %s", board.Text(ref), top)
	}
	return commit, nil
}

// ChangedOnlyOn lists the files changed by those of a commit's ancestors that, in the checkout at top,
// only the branches matching a pattern hold.
func ChangedOnlyOn(top, pattern, commit string) ([]string, error) {
	r := runner{dir: top}
	commits, err := r.text("rev-list", commit, "--not", "HEAD", "--exclude="+pattern, "--branches", "--remotes", "--tags", "--")
	if err != nil || commits == "" {
		return nil, err
	}
	out, err := r.feed(commits+"\n", "diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id")
	paths := records(out)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// AddWorktree makes a worktree at path for the checkout at from, on a new branch from the commit base.
// The branch has a suffix if its name is taken. No hook runs, and submodules are copied from that checkout.
func AddWorktree(from, path, branch, base string) (Worktree, error) {
	filters, err := usedFilters(from)
	if err != nil {
		return Worktree{}, err
	}
	w := Worktree{Path: path, Base: base, Filters: filters}
	if err := w.register(from, branch); err != nil {
		return Worktree{}, err
	}
	if err := w.checkOut(from); err != nil {
		return Worktree{}, errors.Join(err, w.Discard())
	}
	return w, nil
}

// register makes the branch and an empty worktree. One muster does so at a time, since git trips over a half-made one.
func (w *Worktree) register(from, branch string) error {
	lock, err := lockDir(commonDirOf(gitDirOf(from)))
	if err != nil {
		return err
	}
	defer lock.Close()
	r := runner{dir: from}
	taken, err := r.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	if err != nil {
		return err
	}
	w.Branch = freeName(branch, strings.Fields(strings.ToLower(taken)))
	if err := r.do("update-ref", "--create-reflog", "-m", madeFor+filepath.Base(w.Path), w.ref(), w.Base, ""); err != nil {
		return err
	}
	if err := r.do("worktree", "add", "--quiet", "--no-checkout", "--", w.Path, w.Branch); err != nil {
		return errors.Join(err, r.do("update-ref", "-d", w.ref(), w.Base))
	}
	w.GitDir = gitDirOf(disk.Resolve(w.Path))
	return nil
}

// freeName numbers each part of a branch's name that clashes. git cannot hold both a branch and others below its name.
func freeName(name string, taken []string) string {
	branches := map[string]bool{}
	folders := map[string]bool{}
	for _, branch := range taken {
		branches[branch] = true
		for dir := filepath.Dir(branch); dir != "."; dir = filepath.Dir(dir) {
			folders[dir] = true
		}
	}
	free := ""
	parts := strings.Split(name, "/")
	for i, part := range parts {
		plain := filepath.Join(free, part)
		free = plain
		for n := 2; branches[free] || i == len(parts)-1 && folders[free]; n++ {
			free = fmt.Sprintf("%s-%d", plain, n)
		}
	}
	return free
}

func (w Worktree) checkOut(from string) error {
	r, err := w.files()
	if err != nil {
		return err
	}
	r.fetches = true
	if err := r.do("read-tree", "--reset", "-u", w.Base); err != nil {
		return err
	}
	submodules, err := r.submodules(w.Base)
	for path, commit := range submodules {
		err = errors.Join(err, w.copySubmodule(filepath.Join(from, path), path, commit))
	}
	return err
}

// copySubmodule clones the checkout at source, if there is one and it has the commit. The clone's git directory
// lies where git would put it, and goes with the worktree.
func (w Worktree) copySubmodule(source, path, commit string) error {
	theirs := runner{dir: source}
	if checkoutAt(source) == nil || theirs.commitOf(commit) == "" {
		return nil
	}
	filters, err := usedFilters(source)
	if err != nil {
		return err
	}
	inner := Worktree{Path: filepath.Join(w.Path, path), GitDir: filepath.Join(w.GitDir, "modules", path), Base: commit, Filters: filters}
	if err := os.MkdirAll(filepath.Dir(inner.GitDir), 0o700); err != nil {
		return err
	}
	local := runner{dir: w.Path}.withSetting("protocol.file.allow", "always")
	err = local.do("clone", "--quiet", "--no-checkout", "--origin=origin", "--separate-git-dir="+inner.GitDir, "--", source, inner.Path)
	if err != nil {
		return err
	}
	url, _ := theirs.text("config", "remote.origin.url")
	r := inner.repository()
	err = errors.Join(r.do("config", "--", "remote.origin.url", cmp.Or(url, source)), r.do("update-ref", "--no-deref", "HEAD", commit))
	if err != nil {
		return err
	}
	return inner.checkOut(source)
}

// Discard undoes AddWorktree, for a worktree in which nothing has run.
func (w Worktree) Discard() error {
	r := w.repository()
	if err := r.do("worktree", "remove", "--force", "--", w.Path); err != nil {
		return err
	}
	return r.do("update-ref", "-d", w.ref(), w.Base)
}
