package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/text"
)

// mostTrash is how many bytes of one worktree's files go to the trash. With more, the worktree stays.
const mostTrash = 2 << 30

// CheckRemovable says what the worktree holds that neither its branch nor the trash can. It is given what Commit has just returned.
func (w Worktree) CheckRemovable(work Work) error {
	if work.uncommitted {
		return errors.New(work.Unfinished)
	}
	if w.locked() {
		return errors.New("it is locked with `git worktree lock`")
	}
	for _, l := range work.Left {
		if l.Why == Overlooked {
			return fmt.Errorf("git overlooks edits to %s, which is marked skip-worktree", l.Path)
		}
	}
	unchanged := map[string]bool{w.Path: true}
	if err := w.checkSubmodules(unchanged); err != nil {
		return err
	}
	if err := w.checkNoRepository(unchanged); err != nil {
		return err
	}
	return w.checkTrashSize()
}

func (w Worktree) locked() bool { return present(filepath.Join(w.GitDir, "locked")) }

// checkSubmodules refuses a submodule with files or commits of its own, and adds the others' paths to a set.
func (w Worktree) checkSubmodules(unchanged map[string]bool) error {
	submodules, err := submodulesOf(w.repository(), w.Base)
	if err != nil {
		return err
	}
	for path, commit := range submodules {
		inner := w.submodule(path)
		changed := fmt.Errorf("its submodule %s has changed", path)
		touched, err := w.touchedInSubmodule(path)
		if err != nil || len(touched) > 0 {
			return errors.Join(changed, err)
		}
		if !inner.Exists() {
			continue
		}
		r := inner.repository()
		own, err := r.Text("rev-list", "-1", "--all", "--not", commit, "--remotes", "--tags", "--")
		if err != nil || own != "" || r.CommitOf("HEAD") != commit {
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
	placed := git.AllPlacedIn(w.Path, w.GitDir)
	return filepath.WalkDir(w.Path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && placed.Has(strings.TrimPrefix(path, w.Path+"/")+"/") {
			return filepath.SkipDir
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

func (w Worktree) checkTrashSize() error {
	paths, err := w.untracked()
	var size int64
	for _, path := range paths {
		_ = filepath.WalkDir(filepath.Join(w.Path, path), func(_ string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
			return nil
		})
	}
	if size > mostTrash {
		return fmt.Errorf("it holds over %d GB of files that git does not track, in %s; move or delete those, and clean again",
			mostTrash>>30, Named(paths))
	}
	return err
}

// untracked lists what the worktree holds that git does not, ignored or not, but for what preparing put there, links to
// the user's files and copies of them. A folder of such files is one entry.
func (w Worktree) untracked() ([]string, error) {
	paths, err := w.plain().List("ls-files", "-z", "--others", "--directory", "--no-empty-directory")
	return w.withoutPlaced(slices.DeleteFunc(withoutMountPoints(w.Path, paths), w.sameAsSource)), err
}

// Ignored lists those of the untracked files that git ignores, and that the work does not name as left.
func (w Worktree) Ignored(work Work) ([]string, error) {
	paths, err := w.plain().List("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
	paths = w.withoutPlaced(slices.DeleteFunc(withoutMountPoints(w.Path, paths), w.sameAsSource))
	return slices.DeleteFunc(paths, within(work.Left)), err
}

func (w Worktree) retired() string { return w.Path + ".removing" }

// Remove takes the worktree away, and moves what git does not hold of it into the folder trash. It returns those paths.
// It is given the work that CheckRemovable has passed. guard is to call its argument, which takes the
// worktree away in one step, unless that has come into use.
func (w Worktree) Remove(work Work, trash string, guard func(retire func() error) error) (trashed []string, err error) {
	err = guard(func() error {
		if err := w.keepReflog(work.Tip); err != nil {
			return err
		}
		if trashed, err = w.untracked(); err != nil {
			return err
		}
		if err := w.checkUnchanged(work.Tip); err != nil {
			return err
		}
		// A half-deleted worktree must never be committed.
		return os.Rename(w.Path, w.retired())
	})
	if err != nil {
		return nil, err
	}
	// A person may have edited one of these while the set-up ran.
	inSight := slices.Sorted(maps.Keys(w.placed().Paths()))
	for _, path := range slices.Concat(trashed, inSight) {
		if !present(filepath.Join(w.retired(), path)) {
			continue
		}
		if err := moveAcross(filepath.Join(w.retired(), path), filepath.Join(trash, path)); err != nil {
			return nil, err
		}
	}
	if err := disk.RemoveAll(w.retired()); err != nil {
		return nil, err
	}
	return trashed, w.Purge(trash)
}

// checkUnchanged is the last look before a removal: the tracked files must be those of the commit that was made for it.
func (w Worktree) checkUnchanged(tip string) error {
	r, err := w.files()
	if err != nil || !w.checkedOut() && w.Unprepared() {
		return err
	}
	edits, err := r.WithEnv("GIT_OPTIONAL_LOCKS=0").
		List("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
	placed := w.placed()
	edits = slices.DeleteFunc(edits, func(edit string) bool { return placed.Has(edit[len("XY "):]) })
	if err == nil && (len(edits) > 0 || r.CommitOf("HEAD") != tip) {
		return errors.New("it changed while it was being cleaned")
	}
	return err
}

// keepReflog gives a ref to the commits that only the worktree's reflog leads to, and starts the time for which its refs are kept.
func (w Worktree) keepReflog(tip string) error {
	refs := kept{stamped(keptGone, time.Now()): tip}
	strays, err := w.strays(tip)
	if err == nil && len(strays) > 0 {
		refs[keptReflog], err = commitTree(w.repository(), "Commits that were made in the worktree and left", tip+"^{tree}", strays...)
	}
	if err != nil {
		return err
	}
	return w.keep(refs)
}

// moveAcross moves a file or a folder, to another file system if need be.
func moveAcross(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	// A folder cannot move unless it and the one above it can be written.
	for _, dir := range []string{from, filepath.Dir(from)} {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Chmod(dir, info.Mode()|0o700)
		}
	}
	err := os.Rename(from, to)
	if errors.Is(err, syscall.EXDEV) {
		return exec.Command("mv", "--", from, to).Run()
	}
	return err
}

// Purge finishes the removal of a worktree that has gone. What a killed Remove has left goes to the trash whole.
func (w Worktree) Purge(trash string) error {
	if present(w.Path) {
		return errors.New("git no longer knows it as a worktree")
	}
	if present(w.retired()) {
		if err := moveAcross(w.retired(), filepath.Join(trash, filepath.Base(w.retired()))); err != nil {
			return err
		}
	}
	// The user may have moved the worktree, and then git's record of it is still needed.
	if disk.Resolve(git.TopOf(w.GitDir)) != disk.Resolve(w.Path) || w.locked() {
		return nil
	}
	// Without its HEAD it holds no branch, however far the rest gets.
	_ = os.Remove(filepath.Join(w.GitDir, "HEAD"))
	return os.RemoveAll(w.GitDir)
}

// DeleteBranch deletes the branch if it is still at tip, and is checked out nowhere. The tip is kept for 30 days.
func (w Worktree) DeleteBranch(tip string) error {
	r := w.repository()
	at, err := r.Text("for-each-ref", "--format=%(worktreepath)", w.ref())
	if err != nil {
		return err
	}
	if at = strings.TrimSpace(at); at != "" {
		return fmt.Errorf("it is checked out in %s", text.Line(at))
	}
	k, err := w.kept()
	if err != nil {
		return err
	}
	start, err := w.startOf(k, tip)
	if err != nil {
		return err
	}
	refs := kept{keptTip: tip, keptStart + short(tip): start, stamped(keptDeleted, time.Now()): tip}
	if err := w.keep(refs); err != nil {
		return err
	}
	return r.Do("update-ref", "--no-deref", "-d", w.ref(), tip)
}
