package worktree

import (
	"regexp"
	"slices"
	"strings"

	"muster/internal/git"
)

// madeHere returns the commits that were made in the worktree, as far as its reflogs tell.
func (w Worktree) madeHere() map[string]bool {
	var log string
	if w.Exists() {
		log, _ = w.plain().Text("log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--")
	}
	if !w.branchReused {
		ofBranch, _ := w.repository().Text("log", "--walk-reflogs", "--format=%H %gs", w.ref(), "--")
		log += "\n" + ofBranch
	}
	// The other entries, such as for a checkout, a reset or a fast-forward, lead to a commit that was there before.
	makes := regexp.MustCompile(`^((commit|revert|cherry-pick|am)\b[^:]*|[^:]* \((pick|reword|edit|squash|fixup|merge|continue)\)): ` +
		`|: Merge made by |^` + keepReason)
	made := map[string]bool{}
	for line := range strings.Lines(log) {
		commit, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
		if makes.MatchString(reason) && !strings.HasSuffix(reason, ": fast-forward") {
			made[commit] = true
		}
	}
	return made
}

// onlyHere returns the commits after the base, up to tip, that no other branch, tag or worktree holds.
func (w Worktree) onlyHere(tip string) (map[string]bool, error) {
	out, err := w.repository().Text("rev-list", tip, "--not", w.Base, "--exclude="+w.Branch, "--branches", "--remotes", "--tags",
		"--exclude="+w.keptRef("*"), "--glob="+keptRoot+"*/"+keptTip, "--glob="+w.keptRef(keptParent)+"*", "--")
	return setOf(strings.Fields(out)), err
}

// footing returns the commits that the worktree's own, up to tip, stand on: the base, or what was merged or checked out.
// If tip is none of its own, that is tip alone.
func (w Worktree) footing(tip string) ([]string, error) {
	graph, err := w.repository().Text("rev-list", "--parents", tip, "--not", w.Base, "--")
	if err != nil || graph == "" {
		return []string{tip}, err
	}
	parents := map[string][]string{}
	for line := range strings.Lines(graph) {
		commits := strings.Fields(line)
		parents[commits[0]] = commits[1:]
	}
	made := w.madeHere()
	onlyHere, err := w.onlyHere(tip)
	var footing []string
	seen := map[string]bool{}
	for next := []string{tip}; len(next) > 0; next = next[1:] {
		commit := next[0]
		above, afterBase := parents[commit]
		switch {
		case seen[commit]:
		case afterBase && (made[commit] || onlyHere[commit]):
			next = append(next, above...)
		default:
			footing = append(footing, commit)
		}
		seen[commit] = true
	}
	return footing, err
}

// isOwn reports whether a commit is the worktree's own, and not one that it merged or checked out.
func (w Worktree) isOwn(commit string) (bool, error) {
	footing, err := w.footing(commit)
	return !slices.Equal(footing, []string{commit}), err
}

// startOf returns the commit from which the work up to tip is the worktree's own changes.
// That is the base, with all that was merged or checked out since.
func (w Worktree) startOf(k kept, tip string) (string, error) {
	if start := k[keptStart+short(tip)]; start != "" {
		// The answer would change once other branches hold the work.
		return start, nil
	}
	footing, err := w.footing(tip)
	switch {
	case err != nil || len(footing) == 0 || slices.Equal(footing, []string{w.Base}):
		return w.Base, err
	case slices.Equal(footing, []string{tip}):
		return tip, nil
	}
	start, err := w.combine(footing...)
	if err != nil || w.repository().Holds(start, w.Base) {
		return start, err
	}
	// The base was left behind, or a rebase or an amend has rewritten it. Then the files are nearer to a start that has it.
	withBase, err := w.combine(w.Base, start)
	if err == nil && w.distance(withBase, tip) < w.distance(start, tip) {
		return withBase, nil
	}
	return start, nil
}

// combine returns a commit that holds all of some others. A file in which they conflict is as the earliest has it.
func (w Worktree) combine(commits ...string) (string, error) {
	r := w.repository()
	out, err := r.Text(append([]string{"merge-base", "--independent"}, commits...)...)
	needed := setOf(strings.Fields(out))
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return !needed[commit] })
	if err != nil || len(commits) == 1 {
		return out, err
	}
	m, err := w.merger()
	if err != nil {
		return "", err
	}
	whole := commits[0]
	for _, commit := range commits[1:] {
		if r.Do("merge-base", whole, commit) != nil {
			// git merges no unrelated history, so that one's files count as work.
			continue
		}
		result, err := m.merge(whole, commit)
		if err != nil {
			return "", err
		}
		if whole, err = commitTree(r, "Where the work starts", result.tree, whole, commit); err != nil {
			return "", err
		}
	}
	return whole, nil
}

// distance counts the files and the lines in which two commits differ.
func (w Worktree) distance(from, to string) int {
	size, _ := w.measure(from, to)
	return size.Files + size.Insertions + size.Deletions
}

// Size is how much two commits differ.
type Size struct{ Files, Insertions, Deletions int }

func (w Worktree) measure(from, to string) (size Size, err error) {
	// Without -z a file takes one line, whatever its name.
	out, err := w.repository().InLittleMemory().Text("diff-tree", "-r", "--numstat", "--find-renames", "--no-textconv", from, to)
	size.Files = len(slices.Collect(strings.Lines(out)))
	size.Insertions, size.Deletions = git.ParseNumstat(out)
	return size, err
}

// strays returns the last of each line of commits that were made in the worktree, and that tip lacks.
func (w Worktree) strays(tip string) ([]string, error) {
	var input strings.Builder
	made := w.madeHere()
	for commit := range made {
		input.WriteString(commit + "\n")
	}
	graph, err := w.repository().Feed(input.String()+"^"+tip+"\n^"+w.Base+"\n", "rev-list", "--parents", "--topo-order", "--stdin")
	var last []string
	hasChild := map[string]bool{}
	for line := range strings.Lines(graph) {
		commits := strings.Fields(line)
		if !hasChild[commits[0]] {
			last = append(last, commits[0])
		}
		for _, parent := range commits[1:] {
			hasChild[parent] = true
		}
	}
	return last, err
}
