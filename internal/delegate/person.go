package delegate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/text"
)

// PersonFor returns a person who acts for the thread that has a task, from that thread's folder.
func (s Service) PersonFor(id string) (Caller, error) {
	l, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return Caller{}, err
	}
	parent := l.ParentOf(t)
	return Caller{
		Parent: parent, ledger: parent.Thread, provider: parent.Provider, dir: parent.Dir,
		access: session.Read, ceiling: session.Full, person: true,
	}, nil
}

// ContinueAsPerson follows a task up for its parent, which is woken when that ends. It returns the follow-up's id.
func (s Service) ContinueAsPerson(ctx context.Context, id, prompt string) (string, error) {
	if _, t := ledger.Lookup(s.Store, id); t != nil && t.Depth > 1 {
		return "", errors.New("another task delegated this one; continue that task")
	}
	c, err := s.PersonFor(id)
	if err != nil {
		return "", err
	}
	report, err := s.Delegate(ctx, c, Order{Task: prompt, Continue: id}, 0)
	return report.ID, err
}

// NoteAnswered ends the wait of a thread's group, whose question the user has answered.
func (s Service) NoteAnswered(thread, group string) error {
	l := ledger.Open(s.Store, ledger.KeyOfGroup(s.Store, ledger.KeyOf(s.Store, thread), group))
	if l.Group(group) == nil {
		return nil
	}
	return l.Change(func() error {
		g := l.Group(group)
		if g.Status != ledger.GroupWaiting {
			return nil
		}
		r := g.GroupRecord
		r.Status, r.Progress = "", ""
		r.After = max(r.After, g.Seq)
		r.UpdatedAt = time.Now().UTC()
		return l.SaveGroup(&r)
	})
}

// PlanForPerson says what TidyForPerson would do.
func (s Service) PlanForPerson(order board.Landing) (plan board.Plan, err error) {
	for _, id := range order.Tasks {
		l, t, err := ledger.Find(s.Store, id)
		if err != nil {
			return plan, err
		}
		if i := slices.IndexFunc(l.InWorktree(t), func(other *ledger.Task) bool { return other.Status.Active() }); i >= 0 {
			return plan, fmt.Errorf("task %s is still at work there; wait for it, or stop it", text.Line(l.InWorktree(t)[i].Label()))
		}
		step := fmt.Sprintf("Remove the worktree of %s, and its branch if that is applied.", t.Label())
		if order.Way == board.Applying {
			step = fmt.Sprintf("Bring the changes of %s into %s, uncommitted.", t.Label(), git.Find(l.ParentOf(t).Dir).Place.Path)
		}
		plan.Steps = append(plan.Steps, text.Lines(step))
	}
	if order.Way == board.Applying && len(order.Tasks) > 1 {
		plan.Notes = []string{"Each is applied whole or not at all, and the first that conflicts stops the rest."}
	}
	return plan, nil
}

// TidyForPerson applies or cleans some tasks for their parents, and says what it did.
func (s Service) TidyForPerson(order board.Landing) (string, error) {
	if err := s.Providers.OnlyAPerson(string(order.Way)+" another thread's task", s.Store); err != nil {
		return "", err
	}
	if order.Way == board.Applying {
		return s.applyForPerson(order.Tasks)
	}
	removed, kept := 0, ""
	for _, id := range order.Tasks {
		c, err := s.PersonFor(id)
		if err != nil {
			return "", err
		}
		report, err := s.CleanTask(c, id, KeepingWork)
		if err != nil {
			return "", err
		}
		removed += len(slices.DeleteFunc(report.Removed, func(r Removal) bool { return r.BranchOnly }))
		for _, k := range report.Kept {
			kept += fmt.Sprintf(" %s stays, since %s.", k.Branch, k.Reason)
		}
	}
	return "Removed " + text.Plural(removed, "worktree") + "." + kept, nil
}

func (s Service) applyForPerson(tasks []string) (done string, err error) {
	files := 0
	for i, id := range tasks {
		c, err := s.PersonFor(id)
		if err != nil {
			return done, err
		}
		report, err := s.Apply(c, id, ApplyOptions{})
		if err != nil {
			return done, err
		}
		files += len(report.Files) + report.More
		done = fmt.Sprintf("Applied %s: %s changed.", text.Plural(i+1, "task"), text.Plural(files, "file"))
		done = strings.Join(append([]string{done}, report.Notes...), " ")
	}
	return done, nil
}
