package worktree

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/text"
)

// ResolveCommit returns the commit that a ref names in the checkout at top.
func ResolveCommit(top, ref string) (string, error) {
	r := git.At(top)
	if err := r.Do("rev-parse", "--git-dir"); err != nil {
		return "", err
	}
	// Two steps, since a suffix would become part of a search such as :/text.
	object, _ := r.Text("rev-parse", "--verify", "--quiet", "--end-of-options", ref)
	commit := ""
	if !strings.HasPrefix(object, "^") {
		commit = r.CommitOf(object)
	}
	if commit == "" {
		return "", fmt.Errorf("%q names no commit in %s", text.Line(ref), top)
	}
	return commit, nil
}

// ChangedOnlyOn lists the files changed by those of a commit's ancestors that, in the checkout at top,
// only the branches matching a pattern hold.
func ChangedOnlyOn(top, pattern, commit string) ([]string, error) {
	r := git.At(top)
	commits, err := r.Text("rev-list", commit, "--not", "HEAD", "--exclude="+pattern, "--branches", "--remotes", "--tags", "--")
	if err != nil || commits == "" {
		return nil, err
	}
	out, err := r.Feed(commits+"\n", "diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id")
	paths := git.Records(out)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// Add makes the worktree, on a new branch from its base, for the checkout at from. It returns it with its git
// directory, and with a number after its branch's name if that was taken. Submodules are copied from that checkout.
func (w Worktree) Add(from string) (Worktree, error) {
	if err := w.register(from); err != nil {
		return Worktree{}, err
	}
	if err := w.checkOut(from); err != nil {
		return Worktree{}, errors.Join(err, Discard(from, w.Path))
	}
	return w, nil
}

// register makes the branch and an empty worktree. One muster does so at a time, since git trips over a half-made one.
func (w *Worktree) register(from string) error {
	lock, err := lockDir(git.CommonDirOf(git.DirOf(from)))
	if err != nil {
		return err
	}
	defer lock.Close()
	r := git.At(from)
	taken, err := r.Text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	if err != nil {
		return err
	}
	w.Branch = freeName(w.Branch, strings.Fields(strings.ToLower(taken)))
	if err := r.Do("update-ref", "--create-reflog", "-m", madeFor+filepath.Base(w.Path), w.ref(), w.Base, ""); err != nil {
		return err
	}
	if err := r.Do("worktree", "add", "--quiet", "--no-checkout", "--", w.Path, w.Branch); err != nil {
		return errors.Join(err, r.Do("update-ref", "-d", w.ref(), w.Base))
	}
	w.GitDir = git.DirOf(disk.Resolve(w.Path))
	w.shareKeys(git.CommonDirOf(w.GitDir))
	w.shareKeys(git.DirOf(from))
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
	if err := r.Do("read-tree", "--reset", "-u", w.Base); err != nil {
		return err
	}
	submodules, err := submodulesOf(r, w.Base)
	for path, commit := range submodules {
		err = errors.Join(err, w.copySubmodule(filepath.Join(from, path), path, commit))
	}
	return err
}

// copySubmodule clones the checkout at source, if there is one and it has the commit. The clone's git directory
// lies where git would put it, and goes with the worktree.
func (w Worktree) copySubmodule(source, path, commit string) error {
	theirs := git.At(source)
	if !present(filepath.Join(source, ".git")) || theirs.CommitOf(commit) == "" {
		return nil
	}
	inner := Worktree{Path: filepath.Join(w.Path, path), GitDir: filepath.Join(w.GitDir, "modules", path), Base: commit, Source: source}
	if err := os.MkdirAll(filepath.Dir(inner.GitDir), 0o700); err != nil {
		return err
	}
	local := git.At(w.Path).WithSetting("protocol.file.allow", "always")
	err := local.Do("clone", "--quiet", "--no-checkout", "--origin=origin", "--separate-git-dir="+inner.GitDir, "--", source, inner.Path)
	if err != nil {
		return err
	}
	url, _ := theirs.Text("config", "remote.origin.url")
	r := inner.repository()
	err = errors.Join(r.Do("config", "--", "remote.origin.url", cmp.Or(url, source)), r.Do("update-ref", "--no-deref", "HEAD", commit))
	if err != nil {
		return err
	}
	// The user may have set a filter up in the submodule alone.
	settings, err := theirs.Settings()
	for _, s := range settings {
		if s.Local && strings.HasPrefix(s.Key, "filter.") {
			err = errors.Join(err, r.Do("config", "--", s.Key, s.Value))
		}
	}
	if err != nil {
		return err
	}
	inner.shareKeys(git.DirOf(source))
	return inner.checkOut(source)
}

// Discard undoes as much of an Add as was done, for a worktree in which nothing has run.
func Discard(from, path string) error {
	r := git.At(from)
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	// This fails if git had yet to hear of it.
	_ = r.Do("worktree", "remove", "--force", "--force", "--", path)
	log, err := r.Text("log", "--walk-reflogs", "--branches", "--format=%H %gD %gs", "--fixed-strings",
		"--grep-reflog="+madeFor+filepath.Base(path), "--")
	for line := range strings.Lines(log) {
		fields := strings.Fields(line)
		branch, _, _ := strings.Cut(fields[1], "@{")
		err = errors.Join(err, r.Do("update-ref", "-d", "refs/heads/"+strings.TrimPrefix(branch, "refs/heads/"), fields[0]))
	}
	return err
}

// Abandon is Discard for a worktree whose maker was killed. It leaves one in which somebody has since worked.
func Abandon(from, path string) error {
	if present(filepath.Join(git.DirOf(path), "index")) {
		if edits, err := git.At(path).Text("status", "--porcelain", "--ignored", "--untracked-files=normal"); err != nil || edits != "" {
			return err
		}
	}
	return Discard(from, path)
}
