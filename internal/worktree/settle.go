package worktree

import (
	"errors"
	"fmt"
	"slices"

	"muster/internal/git"
)

// MergeIn starts a merge of another working tree, uncommitted changes included, into the worktree, and returns the files
// to settle there. The next Commit concludes it, and the work then applies to that tree without those conflicts.
//
// earlier and predecessors are as for Apply. It returns what takes the place of earlier.
func (w Worktree) MergeIn(t Target, earlier []string, predecessors ...Predecessor) (conflicts, commits []string, err error) {
	if err := t.checkReady(); err != nil {
		return nil, nil, err
	}
	work, err := w.Commit("Work before a merge")
	if err != nil {
		return nil, nil, err
	}
	if work.Unfinished != "" {
		return nil, nil, errors.New(work.Unfinished)
	}
	theirs, commits, err := w.commitTarget(t, earlier, predecessors)
	if err != nil {
		return nil, nil, fmt.Errorf("a snapshot of %s: %w", t.Top, err)
	}
	r, err := w.files()
	if err != nil {
		return nil, nil, err
	}
	failure := startMerge(r.WithSetting("rerere.enabled", "false"), theirs)
	if failure != nil && operationIn(r, w.GitDir) != merging {
		return nil, nil, failure
	}
	open, err := unmerged(r)
	return merged{conflicts: open}.paths(), commits, err
}

// commitTarget makes a commit of a working tree's files, under the same rules as for a worktree's own.
// It adds the predecessors' work, or the merge would take that out of the worktree.
func (w Worktree) commitTarget(t Target, earlier []string, predecessors []Predecessor) (commit string, commits []string, err error) {
	k, err := w.kept()
	if err != nil {
		return "", nil, err
	}
	r := git.At(t.Top)
	head := r.CommitOf("HEAD")
	target := Checkout(t.Top)
	target.Base = head
	s, err := target.snapshot(r, head)
	if err != nil {
		return "", nil, err
	}
	defer s.drop()
	m, err := newMerger(r, w.CommonDir(), t.Top)
	if err != nil {
		return "", nil, err
	}
	v := view{git: r, merger: m, tree: s.tree, holding: w.notItsWork(k, head)}
	if _, err := v.take(head, predecessors); err != nil {
		return "", nil, err
	}
	commits, err = v.stillApplied(surviving(r, earlier))
	if err != nil {
		return "", nil, err
	}
	// What was applied there is still the worktree's own work, so the rest gets a commit to itself.
	rest, err := v.without(commits)
	if err != nil {
		return "", nil, err
	}
	const message = "The working tree that this work is for"
	if commit, err = commitTree(r, message, rest, v.holding...); err != nil {
		return "", nil, err
	}
	if err := w.keep(kept{keptParent + short(commit): commit}); err != nil || len(commits) == 0 {
		return commit, nil, err
	}
	commit, err = commitTree(r, message, v.tree, commit, commits[len(commits)-1])
	return commit, append(commits, commit), err
}

// without returns the view's tree with what was applied to it taken out again. A file that has been edited there since goes back whole.
func (v view) without(applied []string) (string, error) {
	if len(applied) == 0 {
		return v.tree, nil
	}
	last := applied[len(applied)-1]
	before, err := v.git.Text(slices.Concat([]string{"merge-base", last}, v.holding)...)
	if err != nil {
		return "", err
	}
	result, err := v.merger.mergeFrom(last, before+"^{tree}", v.tree)
	return result.tree, err
}
