package worktree

import (
	"slices"
	"strings"
)

// HasLanded reports whether the branch could go with nothing lost: it is empty, or a branch that does not match
// a pattern has merged it, or its content is now in one of some working trees or on the default branch.
func (w Worktree) HasLanded(tip, pattern string, targets ...Target) (bool, error) {
	r := w.repository()
	only, err := r.Text("rev-list", "-1", tip, "--not", "--exclude="+pattern, "--exclude="+w.Branch, "--branches", "--")
	if err != nil || only == "" || tip == w.Base {
		return err == nil, err
	}
	k, err := w.kept()
	if err != nil {
		return false, err
	}
	// One that cannot be looked at does not hold it.
	for _, t := range targets {
		if held, _ := w.heldByTarget(k, t, tip); held {
			return true, nil
		}
	}
	defaults, err := r.DefaultBranches()
	for _, ref := range defaults {
		if held, _ := w.heldByCommit(k, r.CommitOf(ref), tip); held {
			return true, nil
		}
	}
	return false, err
}

func (w Worktree) heldByTarget(k kept, t Target, tip string) (bool, error) {
	if err := t.checkReady(); err != nil || present(t.journalPath()) {
		// Its files may yet be put back.
		return false, err
	}
	defer t.tidy()
	v, err := w.view(k, t, []string{tip})
	if err != nil {
		return false, err
	}
	if v.hasExactly(tip) {
		return true, nil
	}
	return v.merger.holds(v.tree, v.holding, tip)
}

// heldByCommit reports whether a commit has the content of the work up to tip.
func (w Worktree) heldByCommit(k kept, commit, tip string) (bool, error) {
	m, err := w.merger()
	if err != nil {
		return false, err
	}
	return m.holds(m.repository.TreeOf(commit), w.notItsWork(k, commit), tip)
}

// notItsWork returns the commits whose changes a merge of the work into head must not bring.
func (w Worktree) notItsWork(k kept, head string) []string {
	commits := slices.Concat([]string{head, w.Base}, k.all(keptParent))
	return slices.Compact(slices.DeleteFunc(commits, func(commit string) bool { return commit == "" }))
}

// holds reports whether merging tip would add nothing to a tree. git sees a conflict wherever a
// neighbouring line has changed, so there it looks for the lines themselves.
func (m merger) holds(tree string, holding []string, tip string) (bool, error) {
	result, err := m.mergeInto(tree, holding, tip)
	if err != nil || result.tree != tree {
		return false, err
	}
	return !slices.ContainsFunc(result.conflicts, func(c conflicted) bool { return !m.hasTheirLines(c) }), nil
}

// hasTheirLines reports whether our side of a conflict has every line that theirs added, and none that theirs removed.
func (m merger) hasTheirLines(c conflicted) bool {
	if c.ours == (entry{}) || c.theirs == (entry{}) || c.ours.mode != c.theirs.mode {
		return false
	}
	base, ours, theirs := m.countLines(c.base.object), m.countLines(c.ours.object), m.countLines(c.theirs.object)
	anyChange := false
	for _, lines := range []map[string]int{base, theirs} {
		for line := range lines {
			added, removed := theirs[line] > base[line], theirs[line] < base[line]
			if added && ours[line] < theirs[line] || removed && ours[line] > theirs[line] {
				return false
			}
			anyChange = anyChange || added || removed
		}
	}
	return anyChange && len(ours) > 0 && len(theirs) > 0
}

// countLines counts each line of a file that git holds. It returns nil if there is no such file.
func (m merger) countLines(object string) map[string]int {
	text, err := m.repository.Text("cat-file", "blob", object)
	if err != nil {
		return nil
	}
	counts := map[string]int{}
	for line := range strings.SplitSeq(text, "\n") {
		counts[line]++
	}
	return counts
}
