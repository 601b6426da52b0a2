package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"muster/internal/board"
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
	if had, _ := r.text("rev-parse", parents[0]+"^{tree}"); had == tree && len(parents) == 1 {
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

// snapshot writes the worktree's files as a tree. It uses an index of its own, so a stale index.lock is not in its way.
// The caller drops that index.
func (w Worktree) snapshot(r runner, head string) (index, tree string, err error) {
	scratch, err := os.MkdirTemp(w.GitDir, "muster-")
	if err != nil {
		return "", "", err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(scratch)
		}
	}()
	index = filepath.Join(scratch, "index")
	r = r.withEnv("GIT_INDEX_FILE=" + index)
	// git replaces an index and never writes into it, so a link is a copy, with the time that git compares files to.
	if os.Link(filepath.Join(w.GitDir, "index"), index) != nil || r.do("ls-files", "--unmerged") != nil {
		_ = os.Remove(index)
		if err := r.do("read-tree", head); err != nil {
			return index, "", err
		}
	}
	if err := stage(r); err != nil {
		return index, "", err
	}
	tree, err = r.text("write-tree")
	return index, tree, err
}

// dropIndex removes a snapshot's index. One that is left goes with the worktree.
func dropIndex(index string) { _ = os.RemoveAll(filepath.Dir(index)) }

// stage does the work of `git add --all`, which would run git inside submodules, under settings that a child can write.
func stage(r runner) error {
	update := func(paths []string, flags ...string) error {
		if len(paths) == 0 {
			return nil
		}
		_, err := r.feed(strings.Join(paths, "\x00")+"\x00", append(append([]string{"update-index"}, flags...), "-z", "--stdin")...)
		return err
	}
	tagged, err := r.list("ls-files", "-z", "-v")
	if err != nil {
		return err
	}
	var assumed []string
	for _, entry := range tagged {
		if path, ok := strings.CutPrefix(entry, "h "); ok {
			assumed = append(assumed, path)
		}
	}
	if err := update(assumed, "--no-assume-unchanged"); err != nil {
		return err
	}
	deleted, err := r.list("diff-files", "-z", "--name-only", "--ignore-submodules=dirty", "--diff-filter=D")
	if err := errors.Join(err, update(deleted, "--force-remove")); err != nil {
		return err
	}
	changed, err := r.list("diff-files", "-z", "--name-only", "--ignore-submodules=dirty")
	if err := errors.Join(err, update(changed, "--add", "--remove", "--replace")); err != nil {
		return err
	}
	added, err := r.list("ls-files", "-z", "--others", "--exclude-standard")
	return errors.Join(err, update(withoutMountPoints(r.dir, added), "--add", "--remove", "--replace"))
}

// withoutMountPoints drops the hidden, empty, read-only files from a list of untracked ones. A sandbox makes them where it
// protects a file that does not exist. They are there while a command runs, and for good if the agent is killed.
func withoutMountPoints(top string, untracked []string) []string {
	return slices.DeleteFunc(untracked, func(path string) bool {
		if !strings.Contains("/"+path, "/.") {
			return false
		}
		info, err := os.Lstat(filepath.Join(top, path))
		return err == nil && info.Mode().IsRegular() && info.Size() == 0 && info.Mode().Perm()&0o222 == 0
	})
}

// Changes measures the branch against its base.
func (w Worktree) Changes() (board.Changes, error) {
	r := w.repository()
	c := board.Changes{Base: w.Base, Commit: r.commitOf(w.ref())}
	if c.Commit == "" {
		return c, fmt.Errorf("the branch %s has gone", w.Branch)
	}
	// Without -z a file takes one line, whatever its name.
	out, err := r.text("diff-tree", "-r", "--numstat", "--find-renames", "--no-textconv", c.Base, c.Commit)
	for line := range strings.Lines(out) {
		counts := strings.Fields(line)
		// A binary file has dashes, which count as no lines.
		insertions, _ := strconv.Atoi(counts[0])
		deletions, _ := strconv.Atoi(counts[1])
		c.Files++
		c.Insertions += insertions
		c.Deletions += deletions
	}
	return c, err
}
