package landing

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"muster/internal/board"
	"muster/internal/checks"
	"muster/internal/disk"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/worktree"
)

// keptMessage is that of the commit that takes what a worktree had not committed when it was removed.
const keptMessage = "Uncommitted work, kept when its worktree was removed"

var errMain = errors.New("it is the main checkout, or that of the default branch")

func (l Lander) planRemoval(p *landing) error {
	b := p.branch
	if b.IsMain {
		return errMain
	}
	closing, err := l.checkUnused(b.Path, p.card)
	if err != nil {
		return err
	}
	if err := b.CheckRemovable(worktree.Work{Left: b.Left}); err != nil {
		return err
	}
	landed := true
	if p.Way == board.Removing {
		if landed, err = b.IsOnDefault(b.Files); err != nil {
			return err
		}
	}
	folder := filepath.Join(filepath.Base(filepath.Dir(b.Path)), filepath.Base(b.Path))
	switch {
	case b.Branch == "" && landed:
		p.step("Remove the worktree %s.", folder)
	case landed:
		p.step("Remove the worktree %s, and the branch %s.", folder, b.Branch)
	default:
		if err := p.planCommit(); err != nil {
			return err
		}
		p.step("Remove the worktree %s.", folder)
		p.note("Its work has not landed, and stays on a branch.")
	}
	untracked, err := b.Untracked()
	if len(untracked) > 0 {
		p.step("Keep %s in the trash for 7 days.", worktree.Named(untracked))
	}
	if len(closing) > 0 {
		p.step("Close its window.")
	}
	return err
}

// Remove plans the removal of the worktree that holds a folder, has that shown, and carries it out.
func (l Lander) Remove(ctx context.Context, dir string, show func(board.Plan)) (Report, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Report{}, err
	}
	if w, found := worktree.HalfRemoved(disk.Resolve(dir)); found && l.Providers.OnlyAPerson("", l.Store) == nil {
		trash := l.trashFor(w)
		return Report{Path: w.Path, Removed: true, Trash: trash}, w.Purge(trash)
	}
	top, unlock, err := l.take("remove", dir)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	p, err := l.plan(ctx, top, board.Landing{Way: board.Removing})
	if err != nil {
		return Report{}, err
	}
	show(p.plan)
	report := Report{Path: top}
	return report, l.remove(ctx, top, &report)
}

// trashFor names a folder that no earlier worktree of that name has.
func (l Lander) trashFor(w worktree.Worktree) string {
	return filepath.Join(l.Store.Dir(store.Trash), fmt.Sprintf("%s-%x", filepath.Base(w.Path), time.Now().UnixMicro()))
}

// remove looks at everything again, since hooks and an editor may have taken their time.
func (l Lander) remove(ctx context.Context, top string, report *Report) error {
	b, err := worktree.FindBranch(top)
	if err != nil {
		return err
	}
	if err := errors.Join(b.CheckSettled(), b.Attach(ctx)); err != nil {
		return err
	}
	report.Branch = b.Branch
	work, err := b.Commit(keptMessage)
	if err != nil {
		return err
	}
	if err := b.CheckRemovable(work); err != nil {
		return err
	}
	trash := l.trashFor(b.Worktree)
	trashed, err := b.Remove(work, trash, func(retire func() error) error {
		card := l.sessionsIn(top)
		closing, err := l.checkUnused(top, card)
		if err := errors.Join(err, l.checkAtRest(top, card)); err != nil {
			return err
		}
		if err := retire(); err != nil {
			return err
		}
		report.closing = closing
		return nil
	})
	if err != nil {
		return err
	}
	if report.Removed = true; len(trashed) > 0 {
		report.Trash = trash
	}
	l.Store.ForgetWorked(top)
	_ = store.Remove(checks.Path(l.Store, top)) // It would only be stale.
	if err := deleteBranch(b, work.Tip); err != nil {
		report.Notes = append(report.Notes, text.Lines(fmt.Sprintf("The branch %s stays: %v.", b.Branch, err)))
	} else {
		report.DeletedAt = work.Tip
	}
	_ = b.Expire(time.Now()) // The next removal tries again.
	l.Store.PruneLeftovers(time.Now())
	return nil
}

func deleteBranch(b worktree.Branch, tip string) error {
	switch landed, err := b.IsOnDefault(tip); {
	case err != nil:
		return err
	case !landed:
		return fmt.Errorf("its work has not landed, and `muster new %s` brings it back", b.Branch)
	}
	if err := b.DeleteBranch(tip); err != nil {
		return err
	}
	b.ForgetBranch()
	return nil
}
