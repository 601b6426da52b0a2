package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/git"
)

// snapshot is a worktree's files as a tree. It has an index of its own, so a stale index.lock is not in its way.
type snapshot struct {
	// git runs in the worktree, with that index.
	git   git.Runner
	index string
	tree  string
	left  []Left
	// conflicts are those that the worktree's own index holds. The tree has their files as they are on disk.
	conflicts []conflicted
}

// snapshot does the work of `git add --all`, but for what muster leaves off a branch. head is the commit that is
// checked out, and merging those that are being merged in. The caller drops the snapshot.
func (w Worktree) snapshot(r git.Runner, head string, merging ...string) (s snapshot, err error) {
	scratch, err := os.MkdirTemp(w.GitDir, "muster-")
	if err != nil {
		return s, err
	}
	s.index = filepath.Join(scratch, "index")
	s.git = r.WithEnv("GIT_INDEX_FILE=" + s.index)
	defer func() {
		if err != nil {
			s.drop()
		}
	}()
	if err = s.copyIndex(filepath.Join(w.GitDir, "index"), head); err != nil {
		return s, err
	}
	if err = w.stage(&s, append([]string{head, w.Base}, merging...)); err != nil {
		return s, err
	}
	s.tree, err = s.git.Text("write-tree")
	return s, err
}

// drop removes the snapshot's index. One that is left goes with the worktree.
func (s snapshot) drop() { _ = os.RemoveAll(filepath.Dir(s.index)) }

// copyIndex starts from the worktree's index, or from a commit if that is missing or damaged.
func (s *snapshot) copyIndex(from, head string) (err error) {
	if err = copyIndex(from, s.index); err == nil && present(s.index) {
		if s.conflicts, err = unmerged(s.git); err == nil {
			return nil
		}
	}
	_ = os.Remove(s.index)
	return s.git.Do("read-tree", head)
}

// copyIndex keeps the index's time, by which git knows the entries that are too new to trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (s snapshot) update(paths []string, flags ...string) error {
	return s.git.FeedRecords(paths, slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
}

// stage brings the snapshot's index into line with the disk. A file is new if none of the known commits has it.
func (w Worktree) stage(s *snapshot, known []string) error {
	tagged, err := s.git.List("ls-files", "-z", "-v")
	if err := errors.Join(err, s.update(withTag("h", tagged), "--no-assume-unchanged")); err != nil {
		return err
	}
	overlooked := slices.DeleteFunc(withTag("S", tagged), func(path string) bool { return !present(filepath.Join(w.Path, path)) })
	s.left = leave(Overlooked, overlooked...)

	edits, err := changesOf(s.git.List("diff-files", "-z", "--no-renames", "--ignore-submodules=dirty"))
	if err != nil {
		return err
	}
	placed := w.placed()
	edits = slices.DeleteFunc(edits, func(c change) bool { return placed.Has(c.path) })
	if err := s.update(pathsWhere(edits, change.deletes), "--force-remove"); err != nil {
		return err
	}
	untracked, err := s.git.List("ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	staged, committedLinks, err := stagedAsNew(s.git, known)
	if err != nil {
		return err
	}
	fresh := slices.DeleteFunc(slices.Concat(withoutMountPoints(w.Path, untracked), staged), placed.Has)
	left, err := w.whatToLeave(s.git, fresh, committedLinks, known[0])
	if err != nil {
		return err
	}
	s.left = append(s.left, left...)
	isLeft := within(left)
	stays := func(path string) bool { return !isLeft(path) && !placed.Has(path) }
	if err := s.update(slices.DeleteFunc(slices.Concat(staged, committedLinks), stays), "--force-remove"); err != nil {
		return err
	}
	taken := slices.DeleteFunc(slices.Concat(pathsWhere(edits, change.writes), fresh), isLeft)
	return s.update(taken, "--add", "--remove", "--replace")
}

// stagedAsNew returns the files that were added to the index and never committed, and the links that were committed since the base.
// known has the commit that is checked out, the base, and any others.
func stagedAsNew(r git.Runner, known []string) (staged, committedLinks []string, err error) {
	lacking := map[string]int{}
	var sinceBase []change
	for i, commit := range known {
		added := sinceBase
		if i == 0 || commit != known[i-1] {
			added, err = changesOf(r.List("diff-index", "--cached", "-z", "--no-renames", "--diff-filter=A", commit, "--"))
		}
		if err != nil {
			return nil, nil, err
		}
		if i <= 1 {
			sinceBase = added
		}
		for _, c := range added {
			lacking[c.path]++
		}
	}
	for _, c := range sinceBase {
		switch {
		case c.isSubmodule():
		case lacking[c.path] >= len(known):
			staged = append(staged, c.path)
		case c.newMode == modeLink:
			committedLinks = append(committedLinks, c.path)
		}
	}
	return staged, committedLinks, nil
}

func not[T any](holds func(T) bool) func(T) bool {
	return func(value T) bool { return !holds(value) }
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
