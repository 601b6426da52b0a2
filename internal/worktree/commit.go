package worktree

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/text"
)

// Work is what a worktree's branch holds, and what it does not.
type Work struct {
	// Tip is the branch's commit. Start is the one from which the changes are the worktree's own, and Size counts those.
	Start, Tip string
	Size
	// Unfinished says why the work cannot be applied as it is, if it cannot.
	Unfinished string
	Left       []Left
	// Elsewhere names other branches that have commits which were made in the worktree.
	Elsewhere []string
	// Events are sentences about what was done with git since the last Commit. The next one does not repeat them.
	Events []string

	// uncommitted means that the worktree's files are not on the branch, for the reason in Unfinished.
	uncommitted bool
}

// Notes returns sentences about how the work stands, without its events.
func (w Work) Notes() (notes []string) {
	if w.Unfinished != "" {
		notes = append(notes, "The work cannot be applied yet: "+w.Unfinished+".")
	}
	if len(w.Left) > 0 {
		notes = append(notes, "Left off the branch: "+describeLeft(w.Left)+".")
	}
	if len(w.Elsewhere) > 0 {
		notes = append(notes, "Commits made in the worktree are on "+Named(w.Elsewhere)+", and are not part of its work.")
	}
	return notes
}

// Commit puts the worktree's work on its branch, and returns to that branch if HEAD has left it. It does neither in the middle
// of a rebase or a conflict, and nothing if the branch has it all. A worktree that has gone is only measured.
func (w Worktree) Commit(message string) (Work, error) {
	if !w.hasFiles() {
		return w.workOnBranch()
	}
	lock, err := lockDir(w.GitDir)
	if err != nil {
		return Work{}, err
	}
	defer lock.Close()
	p, err := w.plan(message)
	if err != nil {
		return Work{}, err
	}
	defer p.drop()
	work, err := w.describe(p.kept, p.tip)
	if err != nil {
		return Work{}, err
	}
	work.Unfinished = cmp.Or(p.unfinished, work.Unfinished)
	work.uncommitted = p.unfinished != ""
	if work.Left, work.Elsewhere, err = w.leftBehind(p); err != nil {
		return Work{}, err
	}
	if work.Events, err = w.record(p, work.Start); err != nil || p.unfinished != "" {
		return work, err
	}
	events, err := w.catchUp(p)
	work.Events = append(work.Events, events...)
	return work, err
}

func (w Worktree) workOnBranch() (Work, error) {
	k, err := w.kept()
	if err != nil {
		return Work{}, err
	}
	tip := w.tip(k)
	if tip == "" {
		return Work{}, w.errGone()
	}
	return w.describe(k, tip)
}

func (w Worktree) describe(k kept, tip string) (work Work, err error) {
	work.Tip = tip
	if work.Start, err = w.startOf(k, tip); err != nil || work.Start == tip {
		return work, err
	}
	if work.Size, err = w.measure(work.Start, tip); err != nil {
		return work, err
	}
	marked, err := w.withMarkers(work.Start, tip)
	if len(marked) > 0 {
		work.Unfinished = "there are conflict markers in " + Named(marked)
	}
	return work, err
}

// plan is what Commit would do. Its commits exist, but no ref leads to them.
type plan struct {
	snapshot
	kept kept
	// head is the commit that is checked out, if any, and headRef its branch, if any.
	head, headRef string
	operation     operation
	// files is a commit of the snapshot on top of head, or head itself if it has the same files.
	files string
	// was is the branch's commit, if the branch exists, and tip what it is to be.
	was, tip   string
	unfinished string
}

// plan changes nothing but git's objects. The caller drops it.
func (w Worktree) plan(message string) (p plan, err error) {
	r, err := w.files()
	if err != nil {
		return p, err
	}
	if p.kept, err = w.kept(); err != nil {
		return p, err
	}
	p.was = w.BranchTip()
	p.tip = cmp.Or(p.was, p.kept[keptTip], w.Base)
	p.head = r.CommitOf("HEAD")
	p.headRef, _ = r.Text("symbolic-ref", "--quiet", "HEAD")
	if p.head == "" && p.headRef == w.ref() {
		// The branch was deleted from under it.
		p.head = p.tip
	}
	p.operation = operationIn(r, w.GitDir)
	mergeHeads := w.mergeHeads(p.head)
	if p.snapshot, err = w.snapshot(r, cmp.Or(p.head, p.tip), mergeHeads...); err != nil {
		return p, err
	}
	p.files = p.head
	if len(mergeHeads) > 0 || p.tree != r.TreeOf(p.head) {
		p.files, err = commitTree(r, message, p.tree, append([]string{p.head}, mergeHeads...)...)
	}
	if err == nil {
		err = w.chooseTip(&p, message)
	}
	if err != nil {
		p.drop()
	}
	return p, err
}

// chooseTip sets the commit that the branch is to be at, or says why it stays.
func (w Worktree) chooseTip(p *plan, message string) error {
	unsettled := w.unsettled(p.snapshot)
	switch {
	case p.operation != "" && p.operation != merging:
		p.unfinished = fmt.Sprintf("a `git %s` is unfinished in the worktree", p.operation)
	case len(unsettled) > 0:
		p.unfinished = "a merge is unfinished in the worktree, with conflicts in " + Named(unsettled)
	case p.headRef == w.ref(), p.head == p.tip:
		p.tip = p.files
	default:
		return w.joinMovedHead(p, message)
	}
	return nil
}

// joinMovedHead adds to the branch what was done away from it, and not what was only checked out there.
func (w Worktree) joinMovedHead(p *plan, message string) error {
	r := w.repository()
	committedThere, err := w.isOwn(cmp.Or(p.head, p.files))
	if err != nil || !committedThere && p.files == p.head || r.Holds(p.tip, p.files) {
		return err
	}
	branchHasWork, err := w.isOwn(p.tip)
	if err != nil {
		return err
	}
	if committedThere && (!branchHasWork || r.Holds(p.files, p.tip)) {
		p.tip = p.files
		return nil
	}
	result, parents, err := w.mergeMovedHead(p, committedThere)
	switch {
	case err != nil:
		return err
	case len(result.conflicts) > 0 && !branchHasWork:
		p.tip = p.files
	case len(result.conflicts) > 0:
		p.unfinished = fmt.Sprintf("HEAD was left %s, and what was done there conflicts with the branch %s in %s",
			p.whereHeadIs(), w.Branch, Named(result.paths()))
	case len(parents) > 1 || result.tree != r.TreeOf(p.tip):
		p.tip, err = commitTree(r, message, result.tree, parents...)
	}
	return err
}

// mergeMovedHead merges commits that were made away from the branch. If none were, it carries over only the edits.
func (w Worktree) mergeMovedHead(p *plan, committedThere bool) (result merged, parents []string, err error) {
	m, err := w.merger()
	switch {
	case err != nil:
	case !committedThere:
		result, err = m.mergeFrom(p.head, p.tip+"^{tree}", p.tree)
		return result, []string{p.tip}, err
	case m.repository.Do("merge-base", p.tip, p.files) != nil:
		result.conflicts = []conflicted{{path: "its whole history"}}
	default:
		result, err = m.merge(p.tip, p.files)
	}
	return result, []string{p.tip, p.files}, err
}

func (p plan) whereHeadIs() string {
	if p.headRef == "" {
		return "detached at " + short(p.head)
	}
	return "on " + text.Line(strings.TrimPrefix(p.headRef, "refs/heads/"))
}

// leftBehind returns what the worktree holds that its branch will not, and the other branches that have its commits.
func (w Worktree) leftBehind(p plan) (left []Left, branches []string, err error) {
	left = slices.DeleteFunc(slices.Clone(p.left), func(l Left) bool { return l.Why == Secret && w.sameAsSource(l.Path) })
	changed, err := w.changedSubmodules(p.tree)
	if err != nil {
		return nil, nil, err
	}
	left = append(left, leave(Submodule, changed...)...)
	strays, err := w.strays(p.tip)
	if err != nil || len(strays) == 0 || p.unfinished != "" {
		return left, nil, err
	}
	all, err := refsBelow(w.repository(), "refs/heads/")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if slices.Contains(strays, all[name]) {
			branches = append(branches, name)
		}
	}
	return left, branches, err
}

// record moves the branch, and keeps whatever would otherwise be left with no ref.
func (w Worktree) record(p plan, start string) (events []string, err error) {
	refs := kept{keptTip: p.tip, keptStart + short(p.tip): start}
	if p.unfinished != "" {
		refs[keptUnfinished] = p.files
	}
	r := w.repository()
	if earlier := cmp.Or(p.kept[keptTip], r.CommitOf(w.Last)); earlier != "" && !r.Holds(p.tip, earlier) {
		name := keptReplaced + short(earlier)
		if held, _ := w.heldByCommit(p.kept, p.tip, earlier); !held {
			name = keptDropped + short(earlier)
			events = append(events, "The branch was reset or rewritten, and lacks some of its earlier work. "+
				"That is kept as "+w.keptRef(name)+".")
		}
		refs[name] = earlier
	} else if earlier == "" && p.headRef == w.ref() && !r.Holds(p.tip, w.Base) {
		events = append(events, "The branch was reset or rebased, and no longer holds the commit at which it began.")
	}
	var updates []refUpdate
	for name, commit := range refs {
		if p.kept[name] != commit {
			updates = append(updates, refUpdate{ref: w.keptRef(name), to: commit})
		}
	}
	if p.tip != p.was {
		updates = append(updates, refUpdate{ref: w.ref(), to: p.tip, from: p.was})
	}
	if len(updates) == 0 {
		return events, nil
	}
	return events, w.updateRefs(updates...)
}

// catchUp brings the worktree's files, index and HEAD into line with its branch.
func (w Worktree) catchUp(p plan) (events []string, err error) {
	if p.headRef != w.ref() {
		if err := p.git.Do("read-tree", "-m", "-u", p.tree, p.tip); err != nil {
			return nil, fmt.Errorf("HEAD was left %s, and cannot return to the branch %s: %w", p.whereHeadIs(), w.Branch, err)
		}
	}
	if err := os.Rename(p.index, filepath.Join(w.GitDir, "index")); err != nil {
		return nil, err
	}
	if p.headRef != w.ref() {
		events = append(events, "HEAD was left "+p.whereHeadIs()+". "+
			"The worktree is back on the branch "+w.Branch+", which has any work that was done there.")
		err = w.plain().AsMuster().Do("symbolic-ref", "-m", "checkout: back to the task's branch", "HEAD", w.ref())
	}
	if err == nil && p.operation == merging {
		if len(p.kept.all(keptParent)) == 0 {
			events = append(events, "A merge was left unfinished, with no conflict. muster has committed it.")
		}
		err = w.plain().Do("merge", "--quit")
	}
	return events, err
}
