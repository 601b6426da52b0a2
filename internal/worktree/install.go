package worktree

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"muster/internal/git"
)

// install writes the new files to a staging folder, and only then renames them into place.
// That folder is in the working tree, since a rename cannot cross file systems.
func (t Target) install(v view, tree string, changes []change) error {
	root, err := os.OpenRoot(t.Top)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	j := journal{Staging: ".muster-apply-" + rand.Text()[:8], Head: v.git.CommitOf("HEAD")}
	if err := t.saveJournal(j); err != nil {
		return err
	}
	if err := root.MkdirAll(j.Staging+"/old", 0o700); err != nil {
		return err
	}
	if err := root.WriteFile(j.Staging+"/.gitignore", []byte("*\n"), 0o600); err != nil {
		return err
	}
	if err := t.stageFiles(v, tree, changes, filepath.Join(t.Top, j.staged(""))); err != nil {
		return err
	}
	for _, c := range inSafeOrder(changes) {
		s, err := j.prepare(root, c)
		if err != nil {
			return err
		}
		j.Steps = append(j.Steps, s)
	}
	if err := t.saveJournal(j); err != nil {
		return err
	}
	if err := v.checkUnedited(changes); err != nil {
		return err
	}
	for i := range j.Steps {
		if err := t.take(root, j, i); err != nil {
			return err
		}
	}
	// From here on the merge stands, and what is left is only litter.
	j.Steps = nil
	if err := t.saveJournal(j); err != nil {
		return err
	}
	return t.discard(root, j)
}

// stageFiles writes the new files below a folder. With an empty working tree, git goes by the merged attributes.
func (t Target) stageFiles(v view, tree string, changes []change, folder string) error {
	r := v.merger.elsewhere(git.DirOf(t.Top), t.workDir()+"/empty").WithEnv("GIT_INDEX_FILE=" + t.workDir() + "/merged")
	if err := os.Mkdir(r.Dir(), 0o700); err != nil {
		return err
	}
	if err := r.Do("read-tree", tree); err != nil {
		return err
	}
	var fromGit []string
	for _, c := range changes {
		if c.copyOf != "" {
			if err := copyPrivately(c.copyOf, filepath.Join(folder, c.path)); err != nil {
				return err
			}
		} else if c.writes() {
			fromGit = append(fromGit, c.path)
		}
	}
	return r.FeedRecords(fromGit, "checkout-index", "--prefix="+folder+"/", "-z", "--stdin")
}

func copyPrivately(from, to string) error {
	data, err := os.ReadFile(from)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}

// inSafeOrder deletes last, so that a renamed file is always in the working tree under one of its names.
// Only what may be in the way of a write goes first.
func inSafeOrder(changes []change) []change {
	written := map[string]bool{}
	needed := map[string]bool{}
	for _, path := range pathsWhere(changes, change.writes) {
		path = strings.ToLower(path)
		written[path] = true
		for _, dir := range foldersAbove(path) {
			needed[dir] = true
		}
	}
	var first, writes, last []change
	for _, c := range changes {
		path := strings.ToLower(c.path)
		switch {
		case c.writes():
			writes = append(writes, c)
		case written[path], needed[path], slices.ContainsFunc(foldersAbove(path), func(dir string) bool { return written[dir] }):
			first = append(first, c)
		default:
			last = append(last, c)
		}
	}
	return slices.Concat(first, writes, last)
}

// prepare gives a staged file the permissions of the one that it replaces, since git knows only whether it is executable.
func (j journal) prepare(root *os.Root, c change) (step, error) {
	s := step{Path: c.path, Adds: c.adds(), Deletes: c.deletes()}
	if c.deletes() {
		return s, nil
	}
	staged, err := root.Lstat(j.staged(c.path))
	if err != nil {
		return s, err
	}
	s.Written = versionOf(staged)
	old, err := root.Lstat(c.path)
	if err != nil || !old.Mode().IsRegular() || !staged.Mode().IsRegular() {
		return s, nil //nolint:nilerr // There are no permissions to keep.
	}
	perm := old.Mode().Perm()
	switch c.newMode {
	case c.oldMode:
	case modeExecutable:
		perm |= (perm & 0o444) >> 2
	default:
		perm &^= 0o111
	}
	return s, root.Chmod(j.staged(c.path), perm)
}

// checkUnedited catches a file that was saved since the snapshot.
func (v view) checkUnedited(changes []change) error {
	paths, err := v.git.List("ls-files", "-z", "--modified")
	if err != nil {
		return err
	}
	edited := setOf(paths)
	return refuse(pathsWhere(changes, func(c change) bool { return edited[c.path] }), EditedMeantime)
}

// take carries out a step, and keeps the file that was there.
func (t Target) take(root *os.Root, j journal, i int) error {
	s := j.Steps[i]
	old, err := root.Lstat(s.Path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err != nil:
		// The path is new, or a sparse checkout leaves it out.
	case old.IsDir():
		err = removeEmpty(root, s.Path)
	case s.Adds:
		return refuse([]string{s.Path}, InTheWay)
	case s.Deletes:
		err = root.Rename(s.Path, j.backup(i))
	default:
		err = keepCopy(root, s.Path, j.backup(i))
	}
	if old != nil && err != nil {
		return err
	}
	if s.Deletes {
		t.removeEmptyAbove(root, s.Path)
		return nil
	}
	return move(root, j.staged(s.Path), s.Path)
}

// keepCopy leaves the file in place too, unless the file system has no hard links.
func keepCopy(root *os.Root, path, backup string) error {
	if root.Link(path, backup) == nil {
		return nil
	}
	return root.Rename(path, backup)
}

func move(root *os.Root, from, to string) error {
	if err := root.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return root.Rename(from, to)
}

// removeEmpty removes a folder that holds nothing but folders.
func removeEmpty(root *os.Root, dir string) error {
	entries, err := os.ReadDir(filepath.Join(root.Name(), dir))
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, removeEmpty(root, filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, root.Remove(dir))
}

func (t Target) removeEmptyAbove(root *os.Root, path string) {
	for _, dir := range foldersAbove(path) {
		dir = filepath.Join(root.Name(), dir)
		if dir == t.Dir || syscall.Rmdir(dir) != nil {
			return
		}
	}
}
