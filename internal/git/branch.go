package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
)

// Tip returns the commit that the worktree's branch is at, or "" if the branch has gone.
func (w Worktree) Tip() string { return w.repository().commitOf(w.ref()) }

// Shares reports whether the checkout at top belongs to the worktree's repository.
func (w Worktree) Shares(top string) bool {
	return disk.Resolve(commonDirOf(gitDirOf(top))) == disk.Resolve(w.CommonDir())
}

// MergeStart returns the commit from which the checkout at top lacks the work up to tip: the one last applied
// there, else the base, or a later one that git has merged.
func (w Worktree) MergeStart(top, applied, tip string) string {
	r := runner{dir: top}
	start := cmp.Or(r.commitOf(cmp.Or(applied, w.Base)), w.Base)
	if shared, err := r.text("merge-base", "HEAD", tip); err == nil && r.holds(shared, start) {
		return shared
	}
	return start
}

// BaseIsIn reports whether the HEAD of the checkout at top holds the worktree's base.
func (w Worktree) BaseIsIn(top string) bool { return runner{dir: top}.holds("HEAD", w.Base) }

// Merged reports whether a commit is held by a branch that does not match a pattern.
func (w Worktree) Merged(commit, pattern string) bool {
	only, err := w.repository().text("rev-list", "-1", commit, "--not", "--exclude="+pattern, "--exclude="+w.Branch, "--branches", "--")
	return err == nil && only == ""
}

// DeleteBranch deletes the branch if it is still at tip, and is checked out nowhere.
func (w Worktree) DeleteBranch(tip string) error {
	r := w.repository()
	at, err := r.text("for-each-ref", "--format=%(worktreepath)", w.ref())
	if err != nil {
		return err
	}
	if at != "" {
		return fmt.Errorf("it is checked out in %s", at)
	}
	return r.do("update-ref", "--no-deref", "-d", w.ref(), tip)
}

// Diff returns a patch of all the work since the base, committed or not. Once the worktree and
// its branch have gone, it goes up to the commit last, for as long as git keeps that.
func (w Worktree) Diff(last string) (string, error) {
	r := w.repository()
	end := cmp.Or(w.Tip(), r.commitOf(last))
	if w.Exists() {
		files, err := w.files()
		if err != nil {
			return "", err
		}
		index, tree, err := w.snapshot(files, cmp.Or(end, w.Base))
		if err != nil {
			return "", err
		}
		defer dropIndex(index)
		end = tree
	}
	if end == "" {
		return "", fmt.Errorf("the worktree and its branch %s have been removed", w.Branch)
	}
	patch, err := r.text("diff-tree", "-p", "--binary", "--find-renames", "--no-textconv", "--no-ext-diff", w.Base, end)
	if patch != "" {
		patch += "\n"
	}
	return patch, err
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
	c.Files = len(slices.Collect(strings.Lines(out)))
	c.Insertions, c.Deletions = parseNumstat(out)
	return c, err
}
