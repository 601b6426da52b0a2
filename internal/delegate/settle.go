package delegate

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/worktree"
)

// explainRefusal adds to the error of an apply what can be done about it.
func explainRefusal(err error, w worktree.Worktree, work worktree.Work, writer *ledger.Task) error {
	followUp := fmt.Sprintf("a follow-up (continue: %q)", writer.ID)
	if !text.SafeID(writer.Thread) {
		followUp = fmt.Sprintf("a task with edit access (worktreeOf: %q)", writer.ID)
	}
	switch {
	case isConflict(err) && w.Exists():
		return fmt.Errorf("%w. To settle that, send %s: muster first merges this working tree into the worktree, "+
			"and tells the child which files to settle. Then apply again", err, followUp)
	case isConflict(err):
		return fmt.Errorf("%w. The worktree has gone, so commit your own changes, and settle that in `git merge %.12s`", err, work.Tip)
	case work.Unfinished != "" && w.Exists() && errors.Is(err, worktree.ErrUnfinished):
		return fmt.Errorf("%w. Have %s finish that, or do so yourself in %s, and apply again", err, followUp, text.Line(w.Path))
	}
	return err
}

// mergeParent begins the way out of a conflict, for a task that is about to write in a worktree whose last apply had one.
// It returns what to add to the prompt.
func (v supervisor) mergeParent(t *ledger.Task) (string, error) {
	if t.Worktree == "" || !t.Access.Exceeds(session.Read) {
		return "", nil
	}
	if applied, err := v.Store.Applied(t.Worktree); err != nil || applied.Conflict == "" {
		return "", nil //nolint:nilerr // The next apply reports a record that cannot be read.
	}
	w, err := worktreeOf(lastCommitted(v.ledger, t))
	if err != nil {
		return "", err
	}
	unlock, err := v.lockRepository(w)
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
	conflicts, commits, failure := w.MergeIn(v.target(top), applied.To(top))
	if failure == nil {
		applied.Set(top, commits)
	}
	if err := v.Store.SaveApplied(t.Worktree, applied); err != nil {
		return "", err
	}
	if failure != nil {
		event := "The parent's working tree could not be merged into the worktree: " + text.Line(failure.Error())
		return "", amend(v.ledger, t.Seq, func(t *ledger.Task) { t.Events = []string{event} })
	}
	return settlePrompt(t.Worktree, conflicts), nil
}

func settlePrompt(top string, conflicts []string) string {
	const merged = "\n\n[From muster] The work in this worktree conflicted with the working tree that it is for, " +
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
