package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/git"
)

// Refusal is the error of an apply that changed no file, because of those at Paths.
type Refusal struct {
	Paths []string
	Why   Obstacle
	// Predecessor is the path of the worktree whose work conflicts, if that is not the one being applied.
	Predecessor string
}

// Obstacle completes a sentence that starts with some paths.
type Obstacle string

// The obstacles. MergeIn is the way out of a Conflict.
const (
	Conflict       Obstacle = "conflict with this working tree"
	InTheWay       Obstacle = "are in the way in this working tree"
	Hidden         Obstacle = "are marked skip-worktree or assume-unchanged here, so git would not see their changes"
	OutOfSight     Obstacle = "would be deleted outside this sparse checkout"
	Foreign        Obstacle = "would change a submodule or another repository"
	InGitDir       Obstacle = "would be written into git's own folder"
	Uncommitted    Obstacle = "have uncommitted lines that their merge driver would drop, so commit them first"
	EditedMeantime Obstacle = "were edited during the merge"
)

func (e *Refusal) Error() string {
	return fmt.Sprintf("no file was changed, because these %s: %s", e.Why, Named(e.Paths))
}

func refuse(paths []string, why Obstacle) error {
	if len(paths) == 0 {
		return nil
	}
	slices.Sort(paths)
	return &Refusal{Paths: slices.Compact(paths), Why: why}
}

// ErrUnfinished is the error of an apply that is refused for the state of the work, whatever the target.
var ErrUnfinished = errors.New("no file was changed")

// Applied is the outcome of an apply.
type Applied struct {
	// Files were written or deleted.
	Files []string
	// Commits is what the next apply to this target is to be given.
	Commits []string
	// OfPredecessors is the same for each of those.
	OfPredecessors [][]string
	// Missing are files that were applied before, and have since been discarded. They were not brought again.
	Missing []string
	// Notes are set even if the apply failed.
	Notes []string
}

// Apply merges the work that Commit returned into a working tree that may have changes of its own, and leaves that tree's index,
// refs and objects alone. It changes all of the files or none. If it is killed half-way, the next call first puts them back.
//
// earlier are the commits that were applied there before, oldest first. It brings only what is new since the last that is still there.
// The work of its predecessors comes too, by the same rule.
func (w Worktree) Apply(t Target, work Work, earlier []string, predecessors ...Predecessor) (applied Applied, err error) {
	if err := t.checkReady(); err != nil {
		return applied, err
	}
	defer t.tidy()
	restored, err := t.rollBack()
	if len(restored) > 0 {
		applied.Notes = append(applied.Notes, "An earlier apply was killed half-way, so these were first restored: "+Named(restored)+".")
	}
	if err != nil {
		return applied, err
	}
	k, err := w.kept()
	if err := errors.Join(err, w.checkFinished(k, work)); err != nil {
		return applied, err
	}
	earlier = surviving(w.repository(), earlier)
	onDisk, err := w.view(k, t, append(slices.Clone(earlier), work.Tip), predecessors...)
	if err != nil {
		return applied, err
	}
	v := onDisk
	if applied.OfPredecessors, err = v.take(v.head, predecessors); err != nil {
		return applied, err
	}
	if applied.Commits, err = v.stillApplied(earlier); err != nil {
		return applied, err
	}
	if applied.Missing, err = v.missingOf(applied.Commits); err != nil {
		return applied, err
	}
	holding := slices.Concat(v.holding, applied.Commits)
	result, err := v.merger.mergeInto(v.tree, holding, work.Tip)
	if err != nil {
		return applied, err
	}
	if err := refuse(result.paths(), Conflict); err != nil {
		return applied, err
	}
	changes, err := diff(v.git, onDisk.tree, result.tree)
	if err != nil {
		return applied, err
	}
	if err := onDisk.checkDrivers(changes, holding); err != nil {
		return applied, err
	}
	copies, left := w.smallSecrets(t, work.Left)
	changes = append(changes, copies...)
	if err := t.bring(onDisk, result.tree, changes); err != nil {
		return applied, err
	}
	applied.Files = pathsOf(changes)
	applied.Notes = slices.Concat(applied.Notes, w.historyNotes(v, holding, work), Work{Left: left, Elsewhere: work.Elsewhere}.Notes())
	if len(copies) > 0 {
		applied.Notes = append(applied.Notes, "Brought as files, though not committed, since they are named like secrets: "+
			Named(pathsOf(copies))+".")
	}
	applied.Commits = slices.Compact(append(applied.Commits, work.Tip))
	return applied, nil
}

// surviving returns those of some commits that git has not dropped.
func surviving(r git.Runner, commits []string) []string {
	return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return r.CommitOf(commit) == "" })
}

func (w Worktree) checkFinished(k kept, work Work) error {
	if work.Unfinished != "" {
		return fmt.Errorf("%w, because %s", ErrUnfinished, work.Unfinished)
	}
	if dropped := k.all(keptDropped); len(dropped) > 0 && work.Files == 0 {
		return fmt.Errorf("%w, because the branch was reset and has no work left; what it had is kept as %s",
			ErrUnfinished, w.keptRef(keptDropped+short(dropped[0])))
	}
	return nil
}

// bring checks some changes against the working tree, and makes them.
func (t Target) bring(v view, tree string, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	if err := t.checkObstacles(v, changes); err != nil {
		return err
	}
	if t.Allow != nil {
		if err := t.Allow(pathsOf(changes)); err != nil {
			return err
		}
	}
	if err := t.install(v, tree, changes); err != nil {
		_, undoErr := t.rollBack()
		return errors.Join(err, undoErr)
	}
	_ = git.Stir(t.Top) // Without it, a dashboard only counts the files later.
	return nil
}

// stillApplied drops, from the end of the commits that were applied, those of which nothing is left in the working tree.
func (v view) stillApplied(earlier []string) ([]string, error) {
	for ; len(earlier) > 0; earlier = earlier[:len(earlier)-1] {
		last := earlier[len(earlier)-1]
		before, err := v.git.Text(slices.Concat([]string{"merge-base", last}, v.holding, earlier[:len(earlier)-1])...)
		if err != nil || before == last || v.hasExactly(last) {
			return earlier, err
		}
		// If taking it out again would change nothing, it has gone.
		undone, err := v.merger.mergeFrom(last, v.tree, before+"^{tree}")
		if err != nil || undone.tree != v.tree || len(undone.conflicts) > 0 {
			return earlier, err
		}
	}
	return nil, nil
}

// missingOf returns the files in which the working tree lacks changes that were applied to it.
func (v view) missingOf(applied []string) ([]string, error) {
	if len(applied) == 0 || v.hasExactly(applied[len(applied)-1]) {
		return nil, nil
	}
	again, err := v.merger.mergeInto(v.tree, v.holding, applied[len(applied)-1])
	if err != nil {
		return nil, err
	}
	changes, err := diff(v.git, v.tree, again.tree)
	return pathsOf(changes), err
}

// smallSecrets returns the changes that bring uncommitted secrets into a working tree that lacks them, and all else that is left.
func (w Worktree) smallSecrets(t Target, all []Left) (copies []change, left []Left) {
	for _, l := range all {
		own, theirs := filepath.Join(w.Path, l.Path), filepath.Join(t.Top, l.Path)
		info, err := os.Lstat(own)
		switch {
		case l.Why != Secret || err != nil || info.Size() > smallFile:
			left = append(left, l)
		case !present(theirs):
			copies = append(copies, change{path: l.Path, oldMode: modeAbsent, newMode: modeFile, copyOf: own})
		case !sameContent(own, theirs):
			left = append(left, Left{l.Path, Secret + ", and yours differs"})
		}
	}
	return copies, left
}

// historyNotes says what came, or did not, beside the worktree's own changes.
func (w Worktree) historyNotes(v view, holding []string, work Work) (notes []string) {
	if v.git.Holds(work.Tip, w.Base) && !v.git.Holds("HEAD", w.Base) && !w.startsFromMuster() {
		notes = append(notes, "The worktree began at a commit that your HEAD lacks. Only the changes since then were applied.")
	}
	if work.Start == w.Base {
		return notes
	}
	count, err := v.git.Text(slices.Concat([]string{"rev-list", "--count", "--no-merges", work.Start, "--not"}, holding)...)
	if err == nil && count != "0" {
		notes = append(notes, "The work stands on commits that your HEAD lacks ("+count+"). "+
			"Their changes came too, as with `git merge`, and are not in its diff.")
	}
	return notes
}
