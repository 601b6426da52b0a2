package delegate

import (
	"context"
	"errors"
	"time"

	"muster/internal/ledger"
	"muster/internal/session"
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
