package worktree

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"muster/internal/git"
)

// commitStart dates a commit for a worktree to start from as its parent. So tasks that start from the same files share it,
// and git can tell their work from those.
func commitStart(r git.Runner, tree, parent string) (string, error) {
	date, err := r.Text("log", "-1", "--format=%cI", parent, "--")
	if err != nil {
		return "", err
	}
	return commitTree(r.WithEnv("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date), git.StartMessage, tree, parent)
}

// Checkout returns the user's own working tree at top.
func Checkout(top string) Worktree { return Worktree{Path: top, GitDir: git.DirOf(top), Source: top} }

// Freeze returns a commit of the files as they lie, on top of head, or head itself if they are the same. It also returns
// what that commit lacks, by the rules for a worktree's own work. HEAD, the index and all refs stay as they are.
func (w Worktree) Freeze(head string) (commit string, left []Left, err error) {
	r, err := w.files()
	if err != nil {
		return "", nil, err
	}
	changes, err := r.Text("--no-optional-locks", "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil || changes == "" {
		return head, nil, err
	}
	w.Base = head
	s, err := w.snapshot(r, head)
	if err != nil {
		return "", nil, err
	}
	defer s.drop()
	if s.tree == r.TreeOf(head) {
		return head, s.left, nil
	}
	commit, err = commitStart(r, s.tree, head)
	return commit, s.left, err
}

// Unstarted reports whether the worktree has yet to get its files.
func (w Worktree) Unstarted() bool { return w.Unprepared() && !w.checkedOut() }

// MoveToBase puts the branch of an unstarted worktree at its base.
func (w Worktree) MoveToBase() error {
	return w.repository().Do("update-ref", "-m", madeFor+filepath.Base(w.Path), w.ref(), w.Base)
}

// startsFromMuster reports whether the base is a commit that Freeze or BaseAfter has made.
func (w Worktree) startsFromMuster() bool {
	made, _ := w.repository().Text("log", "-1", "--no-show-signature", "--format=%ae %s", w.Base, "--")
	return made == git.MusterEmail+" "+git.StartMessage
}

// Predecessor is another worktree's work, from which a worktree starts.
type Predecessor struct {
	Worktree
	Tip string
	// Applied are its commits that were applied to the working tree in question, oldest first.
	Applied []string
}

// BaseAfter returns a commit that adds the work of some predecessors to the base, but for what that has from an apply.
// If they cannot be merged, the error is a Refusal.
func (w Worktree) BaseAfter(predecessors []Predecessor) (string, error) {
	m, err := w.merger()
	if err != nil {
		return "", err
	}
	r := m.repository
	before := r.TreeOf(w.Base)
	v := view{git: r, merger: m, tree: before}
	if _, err := v.take(w.Base, predecessors); err != nil || v.tree == before {
		return w.Base, err
	}
	return commitStart(r, v.tree, w.Base)
}

// take merges into the view's tree what it lacks of some predecessors' work. head is the commit under that tree.
// It returns what each one's Applied is then to be.
func (v *view) take(head string, predecessors []Predecessor) (applied [][]string, err error) {
	for _, p := range predecessors {
		own, err := v.forPredecessor(head, p)
		if err != nil {
			return nil, err
		}
		commits, err := own.stillApplied(surviving(v.git, p.Applied))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(commits, func(commit string) bool { return v.git.Holds(commit, p.Tip) }) {
			applied = append(applied, commits)
			continue
		}
		result, err := v.merger.mergeInto(v.tree, slices.Concat(own.holding, commits), p.Tip)
		if err != nil {
			return nil, err
		}
		if refusal, refused := errors.AsType[*Refusal](refuse(result.paths(), Conflict)); refused {
			refusal.Predecessor = p.Path
			return nil, refusal
		}
		v.tree = result.tree
		applied = append(applied, append(commits, p.Tip))
	}
	return applied, nil
}

// forPredecessor returns the view with the history against which a predecessor's work is its own.
func (v view) forPredecessor(head string, p Predecessor) (view, error) {
	if v.git.CommitOf(p.Tip) == "" {
		return v, fmt.Errorf("git no longer has the work of %s, from which this began", p.Branch)
	}
	k, err := p.kept()
	return view{git: v.git, merger: v.merger, tree: v.tree, holding: p.notItsWork(k, head)}, err
}
