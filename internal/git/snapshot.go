package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
		return r.feedRecords(paths, slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
	}
	tagged, err := r.list("ls-files", "-z", "-v")
	if err := errors.Join(err, update(withTag("h", tagged), "--no-assume-unchanged")); err != nil {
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

// withTag returns the paths to which `git ls-files` has given a tag.
func withTag(tag string, entries []string) (paths []string) {
	for _, entry := range entries {
		if path, ok := strings.CutPrefix(entry, tag+" "); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// overlooked lists the files on disk that are marked skip-worktree, whose edits no snapshot has.
func (r runner) overlooked() ([]string, error) {
	tagged, err := r.list("ls-files", "-z", "-t")
	return slices.DeleteFunc(withTag("S", tagged), func(path string) bool { return !present(filepath.Join(r.dir, path)) }), err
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
