package run

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/worktree"
)

// mergeParent begins the way out of a conflict, for a task that is about to write in a worktree whose last apply had one.
// It returns what to add to the prompt.
func (v supervisor) mergeParent(t *ledger.Task) (string, error) {
	if t.Worktree == "" || !t.Access.Exceeds(session.Read) {
		return "", nil
	}
	if applied, err := v.Store.Applied(t.Worktree); err != nil || applied.Conflict == "" {
		return "", nil //nolint:nilerr // The next apply reports a record that cannot be read.
	}
	w, err := WorktreeOf(LastCommitted(v.ledger, t))
	if err != nil {
		return "", err
	}
	unlock, err := v.LockRepository(w)
	if err != nil {
		return "", err
	}
	defer unlock()
	applied, err := v.Store.Applied(t.Worktree)
	if err != nil || applied.Conflict == "" {
		return "", err
	}
	top := applied.Conflict
	applied.Conflict = ""
	predecessors, err := v.PredecessorsIn(top, v.ledger.BringsOf(t))
	if err != nil {
		return "", err
	}
	conflicts, commits, failure := w.MergeIn(v.Target(top), applied.To(top), predecessors...)
	if failure == nil {
		applied.Set(top, commits)
	}
	if err := v.Store.SaveApplied(t.Worktree, applied); err != nil {
		return "", err
	}
	if failure != nil {
		event := "The parent's working tree could not be merged into the worktree: " + text.Line(failure.Error())
		return "", v.ledger.Amend(t.Seq, func(t *ledger.Task) { t.Events = []string{event} })
	}
	return settlePrompt(t.Worktree, conflicts), nil
}

func settlePrompt(top string, conflicts []string) string {
	const merged = "\n\n" + fromMuster + "The work in this worktree conflicted with the working tree that it is for, " +
		"so muster has merged that tree in here. "
	if len(conflicts) == 0 {
		return merged + "Nothing conflicts any more."
	}
	var files strings.Builder
	for _, path := range conflicts {
		fmt.Fprintf(&files, "- %q\n", path)
	}
	return merged + "Settle each of these files, whose paths are from " + top + ":\n" + files.String() +
		"Keep what both sides meant, and remove the conflict markers: HEAD is this worktree's side. " +
		"Where a file has no markers, write the version to keep, or delete it. " +
		"You need not run git: muster commits the merge when you end."
}

// Target returns the working tree at top, as a place to apply to.
func (r Runner) Target(top string) worktree.Target {
	return worktree.Target{Top: top, Scratch: filepath.Join(r.Store.Dir(store.Merges), store.Key(top))}
}

// LockRepository lets one process at a time apply or clean in a repository.
func (r Runner) LockRepository(w worktree.Worktree) (unlock func(), err error) {
	unlock, err = r.Store.LockRepository(disk.Resolve(w.CommonDir()))
	if errors.Is(err, store.ErrBusy) {
		return nil, errors.New("another muster is still applying or cleaning in this repository; try again when it has finished")
	}
	return unlock, err
}
