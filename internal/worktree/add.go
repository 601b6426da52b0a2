package worktree

import (
	"cmp"
	"context"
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
	object := ref
	if strings.Contains(ref, ":") {
		// CommitOf's suffix would become part of a search such as :/text.
		object, _ = r.Text("rev-parse", "--verify", "--quiet", "--end-of-options", ref)
	}
	if commit := r.CommitOf(object); commit != "" && !strings.HasPrefix(commit, "^") {
		return commit, nil
	}
	if err := r.Do("rev-parse", "--git-dir"); err != nil {
		return "", err
	}
	return "", fmt.Errorf("%q names no commit in %s", text.Line(ref), top)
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

// Add makes the branch at the base and an empty worktree, for Prepare to fill. It returns the worktree with its git
// directory, and with a number after its branch's name if that was taken. from is any folder of the repository.
func (w Worktree) Add(from string) (Worktree, error) {
	err := w.register(from, func(r git.Runner) (undo func() error, err error) {
		taken, err := branchNames(r)
		if err != nil {
			return nil, err
		}
		w.Branch = freeName(w.Branch, taken)
		err = r.Do("update-ref", "--create-reflog", "-m", madeFor+filepath.Base(w.Path), w.ref(), w.Base, "")
		return func() error { return r.Do("update-ref", "-d", w.ref(), w.Base) }, err
	})
	return w, err
}

// branchNames returns them in lower case, since a file system may not tell the cases apart.
func branchNames(r git.Runner) ([]string, error) {
	names, err := r.Text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	return strings.Fields(strings.ToLower(names)), err
}

// register makes an empty worktree, once branch has seen to its branch. One muster does so at a time, since git trips over
// a half-made one.
func (w *Worktree) register(from string, branch func(git.Runner) (undo func() error, err error)) error {
	gitDir := git.DirOf(from)
	if !present(gitDir) {
		gitDir = from
	}
	lock, err := lockDir(git.CommonDirOf(gitDir))
	if err != nil {
		return err
	}
	defer lock.Close()
	r := git.At(from)
	undo, err := branch(r)
	if err != nil {
		return err
	}
	if err := r.Do("worktree", "add", "--quiet", "--no-checkout", "--", w.Path, w.Branch); err != nil {
		return errors.Join(err, undo())
	}
	w.GitDir = git.DirOf(disk.Resolve(w.Path))
	w.shareKeys(git.CommonDirOf(w.GitDir))
	w.shareKeys(gitDir)
	return os.WriteFile(filepath.Join(w.GitDir, git.UnpreparedMark), []byte(w.Source), 0o600)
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

func (w Worktree) checkedOut() bool { return present(filepath.Join(w.GitDir, "index")) }

// checkOut writes the files of HEAD, unless that was done. Submodules are copied from the user's checkout.
func (w Worktree) checkOut(ctx context.Context) error {
	r, err := w.files()
	if err != nil {
		return err
	}
	if !w.checkedOut() {
		_ = os.Remove(filepath.Join(w.GitDir, "index.lock")) // A checkout that was killed leaves it.
		if err := r.Until(ctx).Do("read-tree", "--reset", "-u", "HEAD"); err != nil {
			return err
		}
	}
	if w.Source == "" || !present(filepath.Join(w.Path, ".gitmodules")) {
		return nil
	}
	submodules, err := submodulesOf(r, "HEAD")
	for path, commit := range submodules {
		err = errors.Join(err, w.copySubmodule(ctx, path, commit))
	}
	return err
}

// copySubmodule clones the user's checkout of a submodule, if there is one and it has the commit. The clone's git directory
// lies where git would put it, and goes with the worktree.
func (w Worktree) copySubmodule(ctx context.Context, path, commit string) error {
	source := filepath.Join(w.Source, path)
	theirs := git.At(source)
	if present(filepath.Join(w.Path, path, ".git")) || !present(filepath.Join(source, ".git")) || theirs.CommitOf(commit) == "" {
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
	return inner.checkOut(ctx)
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
	// The latest entry comes first.
	if fields := strings.Fields(log); len(fields) > 1 {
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

// MakeFolder makes one of the base's folders before the checkout does, so that it can be named as a place to run.
func (w Worktree) MakeFolder(below string) {
	if below == "." {
		return
	}
	if kind, _ := w.repository().Text("cat-file", "-t", w.Base+":"+below); kind == "tree" {
		_ = os.MkdirAll(filepath.Join(w.Path, below), 0o777) // Without it, the top is the place.
	}
}
