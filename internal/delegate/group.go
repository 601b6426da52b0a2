package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/store"
)

// ledgerOf returns the part of a ledger that has the caller's group with an id.
// It refuses a group with unreadable records: its rows and status could come out wrong.
func (s Service) ledgerOf(c Caller, group string) (*store.Ledger, error) {
	l := s.Store.LedgerPart(s.Store.GroupLedgerKey(s.keyOf(c), group))
	if err := l.GroupFaults(group); err != nil {
		return nil, unreadable(err)
	}
	return l, s.checkHolder(c, l, l.Group(group))
}

// Group reports on one of the caller's groups, after waiting until all, or any, of its active tasks have ended.
func (s Service) Group(ctx context.Context, c Caller, id string, w Wait) (GroupReport, error) {
	if err := oneOf("until", w.Until, untilAll, untilAny); err != nil {
		return GroupReport{}, err
	}
	l, err := s.ledgerOf(c, id)
	if err != nil {
		return GroupReport{}, err
	}
	atFirst := activeIn(l, id)
	await(ctx, l, w.duration(), func() bool {
		now := activeIn(l, id)
		return len(now) == 0 || w.Until == untilAny && !containsAll(now, atFirst)
	})
	keepAbandonedRows(l, id)
	if g := l.Group(id); g != nil {
		return groupReport(l, g), nil
	}
	return GroupReport{}, fmt.Errorf("this thread has no workflow %q; workflow_status with no id lists every thread's", board.Text(id))
}

// activeIn returns the set of a group's active tasks.
func activeIn(l *store.Ledger, id string) map[string]bool {
	set := map[string]bool{}
	if g := l.Group(id); g != nil {
		for _, task := range g.Active() {
			set[task] = true
		}
	}
	return set
}

func containsAll(set, subset map[string]bool) bool {
	for member := range subset {
		if !set[member] {
			return false
		}
	}
	return true
}

// Update changes one of the caller's groups, or creates it.
func (s Service) Update(ctx context.Context, c Caller, u Update) (GroupReport, error) {
	if err := u.validate(); err != nil {
		return GroupReport{}, err
	}
	if u.Clean {
		if err := c.mayEdit("cleaning"); err != nil {
			return GroupReport{}, err
		}
	}
	if u.From != "" {
		if err := s.takeOver(c, u.ID, u.From); err != nil {
			return GroupReport{}, err
		}
	}
	l, err := s.ledgerOf(c, u.ID)
	if err != nil {
		return GroupReport{}, err
	}
	if u.Clean && l.Group(u.ID) == nil {
		// A mistyped id must make no group.
		return GroupReport{}, fmt.Errorf("this thread has no workflow %q to clean; workflow_status with no id lists every thread's", u.ID)
	}
	var members []string
	created := false
	err = l.Change(func() error {
		created = l.Group(u.ID) == nil
		now := time.Now().UTC()
		g := cmp.Or(l.Group(u.ID), &board.TaskGroup{GroupRecord: board.GroupRecord{ID: u.ID, Parent: c.Parent, CreatedAt: now}})
		r := g.GroupRecord
		members = g.TaskIDs()
		r.Phases = slices.Clone(r.Phases)
		r.Describe(board.Text(u.Name), boardPhases(u.Phases...))
		r.After = max(r.After, g.Seq)
		r.Status = cmp.Or(u.Status, r.Status)
		r.UpdatedAt = now
		if u.Progress != nil {
			r.Progress = board.Text(*u.Progress)
		}
		return l.SaveGroup(&r)
	})
	if err == nil && u.Status == board.GroupCancelled {
		err = s.Cancel(members...)
	}
	if err != nil {
		return GroupReport{}, err
	}
	if l.Group(u.ID).Status == board.GroupWaiting {
		if err := s.Announce(); err != nil {
			s.Store.LogFault(err)
		}
	}
	var cleaned *Cleaning
	if u.Clean {
		cleaned = s.cleanGroup(c, l.Key, u.ID)
	}
	report, err := s.Group(ctx, c, u.ID, Wait{})
	report.Cleaned = cleaned
	if created {
		report.Created = true
		report.Notes = append(report.Notes, "Created a new, empty workflow. If you meant another, workflow_status with no id lists them.")
	}
	return report, err
}
