package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"muster/internal/disk"
)

// CheckRemovable says what the worktree holds that its branch cannot, even after Commit. Ignored files do not count.
func (w Worktree) CheckRemovable() error {
	r, err := w.files()
	if err != nil {
		return err
	}
	if on, _ := r.text("symbolic-ref", "--quiet", "HEAD"); on != w.ref() {
		return errors.New("its HEAD is off its branch")
	}
	if w.locked() {
		return errors.New("it is locked with `git worktree lock`")
	}
	overlooked, err := r.overlooked()
	if err != nil {
		return err
	}
	if len(overlooked) > 0 {
		return fmt.Errorf("git overlooks edits to %s, which is marked skip-worktree", overlooked[0])
	}
	unchanged := map[string]bool{w.Path: true}
	if err := w.checkSubmodules(unchanged); err != nil {
		return err
	}
	return w.checkNoRepository(unchanged)
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (w Worktree) locked() bool { return present(filepath.Join(w.GitDir, "locked")) }

// checkSubmodules refuses a submodule with files or commits of its own, and adds the others' paths to a set.
func (w Worktree) checkSubmodules(unchanged map[string]bool) error {
	submodules, err := w.repository().submodules(w.Base)
	if err != nil {
		return err
	}
	for path, commit := range submodules {
		inner := Worktree{Path: filepath.Join(w.Path, path), Base: commit}
		inner.GitDir = gitDirOf(inner.Path)
		changed := fmt.Errorf("its submodule %s has changed", path)
		touched, err := w.touchedInSubmodule(w.repository(), path)
		if err != nil || len(touched) > 0 {
			return errors.Join(changed, err)
		}
		if !inner.Exists() {
			continue
		}
		r := inner.repository()
		own, err := r.text("rev-list", "-1", "--all", "--not", commit, "--remotes", "--tags", "--")
		if err != nil || own != "" || r.commitOf("HEAD") != commit {
			return errors.Join(changed, err)
		}
		if err := inner.checkSubmodules(unchanged); err != nil {
			return err
		}
		unchanged[inner.Path] = true
	}
	return nil
}

// checkNoRepository looks in ignored folders too. A folder that cannot be read could hold anything.
func (w Worktree) checkNoRepository(known map[string]bool) error {
	return filepath.WalkDir(w.Path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		dir := filepath.Dir(path)
		bare := entry.Name() == "HEAD" && present(dir+"/objects") && present(dir+"/refs")
		switch {
		case known[dir] && entry.Name() == ".git" && !entry.IsDir():
		case entry.Name() == ".git", bare:
			below, _ := filepath.Rel(w.Path, dir)
			return fmt.Errorf("it holds another repository, in %s", below)
		}
		return nil
	})
}

// Ignored lists the files that git ignores in the worktree. A folder of them is one entry.
func (w Worktree) Ignored() ([]string, error) {
	r, err := w.files()
	if err != nil {
		return nil, err
	}
	return r.list("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
}

func (w Worktree) trash() string { return w.Path + ".removing" }

// Retire takes the worktree away in one step, so that a half-deleted one is never committed. Purge deletes it.
func (w Worktree) Retire() error { return os.Rename(w.Path, w.trash()) }

// Purge deletes what is left of a worktree that has gone. It can be repeated.
func (w Worktree) Purge() error {
	if present(w.Path) {
		return errors.New("git no longer knows it as a worktree")
	}
	// Some build tools make their folders read-only.
	_ = filepath.WalkDir(w.trash(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	if err := os.RemoveAll(w.trash()); err != nil {
		return err
	}
	// The user may have moved the worktree, and then git's record of it is still needed.
	named := filepath.Dir(resolveFrom(w.GitDir, readPointer(filepath.Join(w.GitDir, "gitdir"))))
	sameFolder := disk.Resolve(filepath.Dir(named)) == disk.Resolve(filepath.Dir(w.Path))
	if !sameFolder || filepath.Base(named) != filepath.Base(w.Path) || w.locked() {
		return nil
	}
	// Without its HEAD it holds no branch, however far the rest gets.
	_ = os.Remove(filepath.Join(w.GitDir, "HEAD"))
	return os.RemoveAll(w.GitDir)
}
