package landing

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/checks"
	"muster/internal/git"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/internal/worktree"
)

func (l Lander) checked(top string) *checks.Record {
	c, _ := store.Read[checks.Record](checks.Path(l.Store, top)) // One that cannot be read says nothing.
	return c
}

// FindCheck returns the worktree that holds a folder, and its check, if that can be run now.
func (l Lander) FindCheck(dir string) (w worktree.Worktree, s worktree.Script, err error) {
	place, err := placeOf(dir)
	if err != nil {
		return w, s, err
	}
	if l.isTasks(place) {
		if err := l.Providers.OnlyAPerson("check a task's worktree", l.Store); err != nil {
			return w, s, err
		}
	}
	project, err := worktree.FindProject(place.Path)
	if err != nil {
		return w, s, err
	}
	w = worktree.Worktree{Path: place.Path, GitDir: git.DirOf(place.Path), Source: project.Source}
	switch s, err = w.CheckScript(); {
	case err != nil:
	case s.Command == "":
		err = errors.New("this repository has no check; set one, as with: git config muster.check 'npm test'")
	case l.checked(w.Path).Running():
		err = errors.New("its check is running already")
	}
	return w, s, err
}

// Check runs the check of the worktree that holds a folder, and records how it went. If it fails, the error is a worktree.ScriptFailure.
func (l Lander) Check(ctx context.Context, dir string, output io.Writer) error {
	w, script, err := l.FindCheck(dir)
	if err != nil {
		return err
	}
	unlock, err := l.Store.Lock("check-"+store.Key(w.Path), 0)
	if errors.Is(err, store.ErrBusy) {
		return errors.New("its check is running already")
	}
	if err != nil {
		return err
	}
	defer unlock()
	path, began := checks.Path(l.Store, w.Path), time.Now()
	self, _ := proc.Lookup(os.Getpid())
	record := checks.Record{State: board.CheckRunning, Process: self.Process, Command: script.Command}
	if err := store.Write(l.Store, path, &record); err != nil {
		return err
	}
	content, edits := l.fingerprints(ctx, w.Path)
	result := w.Check(ctx, script, worktree.Checking{Output: output})
	record.State, record.Content, record.EndedAt = board.CheckPassed, content, time.Now().UTC()
	if failure, failed := errors.AsType[*worktree.ScriptFailure](result); failed {
		record.State, record.Headline, record.Tail = board.CheckFailed, failure.Headline(), failure.Tail
	} else if result != nil {
		return errors.Join(result, store.Remove(path))
	}
	// Untracked files that came meanwhile are the check's own, unless an agent was at work.
	if after, editsAfter := l.fingerprints(ctx, w.Path); after != content && editsAfter == edits && !l.workedSince(w.Path, began) {
		record.Content = after
	}
	return errors.Join(result, store.Write(l.Store, path, &record))
}

// fingerprints returns what changes with any of a worktree's files, and with its tracked ones. If git fails, the check will be stale.
func (l Lander) fingerprints(ctx context.Context, top string) (content, edits string) {
	work, err := git.Look(ctx, top, l.Store.Dir(store.Trials))
	if err != nil {
		return "", ""
	}
	defer work.Drop()
	edits = work.Edits()
	content, _ = work.Content(ctx)
	return content, edits
}

func (l Lander) workedSince(top string, at time.Time) bool {
	card := l.sessionsIn(top)
	return card.Busy() != nil || slices.ContainsFunc(card.Sessions, func(s *board.Session) bool { return s.LastSignOfLife().After(at) })
}
