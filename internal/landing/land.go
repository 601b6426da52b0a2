package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/pulls"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/worktree"
)

// landing is one that has been planned.
type landing struct {
	board.Landing
	plan   board.Plan
	branch worktree.Branch
	card   *board.Card
	merge  worktree.Merge
	pushed git.Pushed
	// stays says why the worktree cannot be removed afterwards, if it cannot.
	stays error
}

// Plan says what a landing or a removal would do, or why it is refused. It changes nothing.
func (l Lander) Plan(ctx context.Context, order board.Landing) (board.Plan, error) {
	top, unlock, err := l.take("land or remove", order.Path)
	if err != nil {
		return board.Plan{}, err
	}
	// Nothing is changed, and the user may choose to go on before this has ended.
	unlock()
	p, err := l.plan(ctx, top, order)
	return p.plan, err
}

func (l Lander) plan(ctx context.Context, top string, order board.Landing) (p landing, err error) {
	p = landing{Landing: order, card: l.sessionsIn(top)}
	if err := l.checkAtRest(top, p.card); err != nil {
		return p, err
	}
	if p.branch, err = worktree.FindBranch(top); err != nil {
		return p, err
	}
	if err := p.branch.CheckSettled(); err != nil {
		return p, err
	}
	if order.Way == board.Removing {
		return p, l.planRemoval(&p)
	}
	if err := cmp.Or(p.checkBranch(), l.checkCheck(ctx, &p)); err != nil {
		return p, err
	}
	if p.merge, err = p.branch.TryMerge(); err != nil {
		return p, err
	}
	if err := p.planCommit(); err != nil {
		return p, err
	}
	if order.Way == board.Proposing {
		return p, p.planProposal()
	}
	if err := p.planMerge(); err != nil || order.Keep {
		return p, err
	}
	if p.stays = l.planRemoval(&p); p.stays != nil {
		p.note("The worktree stays: %v.", p.stays)
	}
	return p, nil
}

func (p *landing) step(format string, args ...any) {
	p.plan.Steps = append(p.plan.Steps, text.Lines(fmt.Sprintf(format, args...)))
}

func (p *landing) note(format string, args ...any) {
	p.plan.Notes = append(p.plan.Notes, text.Lines(fmt.Sprintf(format, args...)))
}

func (p *landing) checkBranch() error {
	switch b := p.branch; {
	case b.Branch == "":
		return errors.New("it is on no branch; make one first, with `git switch -c NAME`")
	case b.Default == "":
		return errors.New("the default branch is not among the local ones; check it out once")
	case b.Branch == b.Default:
		return fmt.Errorf("it is on %s itself; land a worktree that has a branch of its own", text.Line(b.Default))
	case b.Unstarted():
		return errors.New("it has yet to get its files")
	}
	return nil
}

// checkCheck refuses files that have failed their check.
func (l Lander) checkCheck(ctx context.Context, p *landing) error {
	record := l.checked(p.branch.Path)
	if record == nil {
		if script, _ := p.branch.CheckScript(); script.Command != "" {
			p.note("Its check has not been run.")
		}
		return nil
	}
	work, err := git.Look(ctx, p.branch.Path, l.Store.Dir(store.Trials))
	if err != nil {
		return err
	}
	defer work.Drop()
	switch check := record.For(ctx, work); {
	case check.Is(board.CheckFailed):
		return fmt.Errorf("%s; fix that, or run the check again", check.Headline)
	case check != nil && check.Stale:
		p.note("It has changed since its check %s.", check.State)
	}
	return nil
}

func (p *landing) hasUncommitted() bool { return p.branch.Files != p.branch.Head }

func (p *landing) planCommit() error {
	if left := p.branch.LeftInWords(); left != "" {
		p.note("Not committed: %s.", left)
	}
	if !p.hasUncommitted() {
		return nil
	}
	files, err := p.branch.Uncommitted()
	p.step("Commit %s.", worktree.Named(files))
	return err
}

func (p *landing) planProposal() (err error) {
	if len(p.merge.Changes) == 0 {
		return fmt.Errorf("it has nothing that %s lacks", text.Line(p.branch.Default))
	}
	if p.pushed, err = git.At(p.branch.Path).PushTarget(p.branch.Branch); err != nil {
		return err
	}
	p.step("Push %s to %s.", p.pushed.Branch, p.pushed.Remote)
	p.step("Open a pull request for %s, unless there is one.", p.branch.Default)
	return nil
}

func (p *landing) planMerge() error {
	b := p.branch
	commits := text.Plural(p.merge.Commits, "commit")
	changes := text.Plural(len(p.merge.Changes), "file")
	switch {
	case len(p.merge.Changes) == 0 && p.merge.Commits == 0:
		return fmt.Errorf("it has nothing that %s lacks; remove it instead", text.Line(b.Default))
	case len(p.merge.Changes) == 0:
		p.note("%s has this work already, so nothing is merged.", b.Default)
		return nil
	case p.Way == board.Squashing:
		p.step("Squash %s into one on %s, changing %s.", commits, b.Default, changes)
	default:
		p.step("Merge %s into %s, changing %s.", commits, b.Default, changes)
	}
	return b.CheckTarget(p.merge, p.Way == board.Squashing || !p.merge.Forward)
}

// Land plans a landing, has that shown, and carries it out. After an error the worktree is there, with all its work.
func (l Lander) Land(ctx context.Context, order board.Landing, show func(board.Plan)) (Report, error) {
	top, unlock, err := l.take("land", order.Path)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	p, err := l.plan(ctx, top, order)
	if err != nil {
		return Report{}, err
	}
	b := p.branch
	report := Report{Path: top, Branch: b.Branch}
	if order.Way == board.Proposing {
		// This also finds out, before anything changes, whether gh can do its part.
		if report.PullRequest, err = pulls.OpenOf(ctx, top, p.pushed); err != nil {
			return report, err
		}
	}
	show(p.plan)
	if p.hasUncommitted() {
		message := git.Message{Text: cmp.Or(order.Message, p.title()), Edit: l.Edits && order.Message == "" && order.Way != board.Squashing}
		if err := b.CommitAs(l.User, message); err != nil {
			return report, fmt.Errorf("%w; nothing has landed", err)
		}
	}
	if order.Way == board.Proposing {
		return report, l.propose(ctx, p, &report)
	}
	if err := cmp.Or(ctx.Err(), l.merge(p)); err != nil {
		return report, fmt.Errorf("%w; nothing has landed, and the work is on its branch", err)
	}
	report.Into, report.Commit = b.Default, git.At(top).CommitOf("refs/heads/"+b.Default)
	if order.Keep {
		return report, nil
	}
	if err := cmp.Or(p.stays, ctx.Err()); err == nil {
		p.stays = l.remove(ctx, top, &report)
	}
	if p.stays != nil {
		report.Notes = append(report.Notes, text.Lines(fmt.Sprintf("The worktree stays: %v.", p.stays)))
	}
	return report, nil
}

// title is what a commit is called unless the user says otherwise.
func (p *landing) title() string {
	for _, s := range p.card.Sessions {
		if s.Title != "" {
			return text.Gist(s.Title)
		}
	}
	return p.branch.Branch
}

func (l Lander) merge(p landing) error {
	switch {
	case len(p.merge.Changes) == 0:
		return nil
	case p.Way == board.Merging && p.hasUncommitted():
		// The message has gone to that commit.
		return p.branch.MergeAs(l.User, false, git.Message{})
	case p.Way == board.Merging, p.Message != "":
		return p.branch.MergeAs(l.User, p.Way == board.Squashing, git.Message{Text: p.Message})
	}
	message := git.Message{Text: p.title(), Edit: l.Edits}
	if subjects := p.branch.Subjects(); len(subjects) == 1 && !p.hasUncommitted() {
		message.Text = subjects[0]
	} else if len(subjects) > 0 {
		message.Text += "\n\n* " + strings.Join(subjects, "\n* ")
	}
	return p.branch.MergeAs(l.User, true, message)
}

func (l Lander) propose(ctx context.Context, p landing, report *Report) error {
	refspec := "refs/heads/" + p.branch.Branch + ":refs/heads/" + p.pushed.Branch
	err := l.User.Run(p.branch.Path, "push", "--set-upstream", "--", p.pushed.Remote, refspec)
	if err != nil || report.PullRequest != "" {
		return err
	}
	if report.PullRequest, err = pulls.Create(ctx, p.branch.Path, p.branch.Default, p.Message); err != nil {
		return fmt.Errorf("%w; the branch was pushed", err)
	}
	return nil
}
