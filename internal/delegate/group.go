package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/delegate/run"
	"muster/internal/ledger"
	"muster/internal/text"
)

// maxProgress is the most bytes kept of a group's progress or question.
const maxProgress = 4000

// ledgersOf returns the ledgers that have the caller's group with an id. The first gets its new tasks, and any
// others have those that the caller delegated before it took the first over.
// It refuses a group with unreadable records: its rows and status could come out wrong.
func (s Service) ledgersOf(c Caller, group string) ([]*ledger.Ledger, error) {
	l := ledger.Open(s.Store, ledger.KeyOfGroup(s.Store, s.keyOf(c), group))
	if err := l.GroupFaults(group); err != nil {
		return nil, unreadable(err)
	}
	ledgers := []*ledger.Ledger{l}
	for _, key := range cmp.Or(l.Group(group), &ledger.Group{}).Joined {
		joined := ledger.Open(s.Store, key)
		if err := joined.GroupFaults(group); err != nil {
			return nil, unreadable(err)
		}
		if joined.Group(group) != nil {
			ledgers = append(ledgers, joined)
		}
	}
	return ledgers, s.checkOwner(c, l, l.Group(group))
}

// Group reports on one of the caller's groups, after waiting until all, or any, of its active tasks have ended.
func (s Service) Group(ctx context.Context, c Caller, id string, w Wait) (GroupReport, error) {
	if err := oneOf("until", w.Until, UntilAll, UntilAny, UntilNone); err != nil {
		return GroupReport{}, err
	}
	ledgers, err := s.ledgersOf(c, id)
	if err != nil {
		return GroupReport{}, err
	}
	l, joined := ledgers[0], ledgers[1:]
	atFirst := activeIn(ledgers, id)
	l.Await(ctx, w.duration(), func() bool {
		for _, other := range joined {
			other.Refresh()
		}
		now := activeIn(ledgers, id)
		return len(now) == 0 || w.Until == UntilAny && !containsAll(now, atFirst)
	})
	for _, l := range ledgers {
		run.KeepAbandonedRows(l, id)
	}
	if l.Group(id) == nil {
		err := fmt.Errorf("this thread has no workflow %q; workflow_status with no id lists every thread's", text.Line(id))
		for _, note := range s.namesakeNotes(c, id) {
			err = fmt.Errorf("%w. %s", err, note)
		}
		return GroupReport{}, err
	}
	report := s.groupReport(l, l.Group(id))
	for _, other := range joined {
		if g := other.Group(id); g != nil {
			report.add(s.groupReport(other, g), l.Group(id).Status != "")
		}
	}
	s.leaveCursor(&report, w.Since)
	return report, nil
}

// activeIn returns the set of a group's tasks that run, or will with nobody's help.
func activeIn(ledgers []*ledger.Ledger, id string) map[string]bool {
	set := map[string]bool{}
	for _, l := range ledgers {
		for _, task := range cmp.Or(l.Group(id), &ledger.Group{}).Progressing() {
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
	u.Discard = slices.DeleteFunc(u.Discard, func(id string) bool { return id == "" })
	tidies := u.Clean || len(u.Discard) > 0
	if tidies {
		if err := c.mayEdit("cleaning"); err != nil {
			return GroupReport{}, err
		}
	}
	if u.From != "" {
		if err := s.takeOver(c, u.ID, u.From); err != nil {
			return GroupReport{}, err
		}
	}
	ledgers, err := s.ledgersOf(c, u.ID)
	if err != nil {
		return GroupReport{}, err
	}
	created := ledgers[0].Group(u.ID) == nil
	if tidies && created {
		// A mistyped id must make no group.
		return GroupReport{}, fmt.Errorf("this thread has no workflow %q to clean; workflow_status with no id lists every thread's", u.ID)
	}
	var discarded []*ledger.Task
	if tidies {
		if discarded, err = s.cleanable(c, u.Discard...); err != nil {
			return GroupReport{}, err
		}
	}
	if err := s.saveEverywhere(c, ledgers, u); err != nil {
		return GroupReport{}, err
	}
	var cleaned *Cleaning
	if tidies {
		cleaned = s.clean(c, discarded, Discarding)
	}
	if u.Clean {
		rest := s.cleanGroup(c, ledgers, u.ID)
		cleaned = &Cleaning{Removed: append(cleaned.Removed, rest.Removed...), Kept: rest.Kept}
	}
	report, err := s.Group(ctx, c, u.ID, Wait{})
	report.Cleaned = cleaned
	report.Created = created
	report.Notes = append(report.Notes, s.updateNotes(c, u, created)...)
	return report, err
}

// saveEverywhere saves an update in each ledger of its group, and acts on its status.
func (s Service) saveEverywhere(c Caller, ledgers []*ledger.Ledger, u Update) error {
	var members []string
	for i, l := range ledgers {
		own := u
		if i > 0 && u.Status == ledger.GroupWaiting {
			// One question is asked once.
			own = Update{ID: u.ID}
		}
		if err := l.Change(func() error { return saveUpdate(l, c, own) }); err != nil {
			return err
		}
		members = append(members, l.Group(u.ID).TaskIDs()...)
	}
	if u.Status == ledger.GroupCancelled {
		if err := s.Cancel(members...); err != nil {
			return err
		}
	}
	if ledgers[0].Group(u.ID).Status == ledger.GroupWaiting {
		if err := s.Announce(); err != nil {
			s.Store.LogFault(err)
		}
	}
	return nil
}

// saveUpdate runs under the ledger's lock.
func saveUpdate(l *ledger.Ledger, c Caller, u Update) error {
	now := time.Now().UTC()
	g := cmp.Or(l.Group(u.ID), &ledger.Group{GroupRecord: ledger.GroupRecord{ID: u.ID, Parent: c.Parent, CreatedAt: now}})
	r := g.GroupRecord
	r.Phases = slices.Clone(r.Phases)
	r.Describe(text.Line(u.Name), boardPhases(u.Phases...))
	r.After = max(r.After, g.Seq)
	r.UpdatedAt = now
	if u.Status != "" && u.Status != statusUnchanged {
		r.Status = u.Status
		r.Held = ""
	}
	if u.Progress != nil {
		r.Progress, _ = keptProgress(*u.Progress)
	}
	return l.SaveGroup(&r)
}

// keptProgress returns what is stored of a group's progress, and whether its end was cut off.
func keptProgress(given string) (kept string, cut bool) {
	whole := strings.TrimSpace(text.Lines(given))
	return strings.ToValidUTF8(whole[:min(len(whole), maxProgress)], ""), len(whole) > maxProgress
}

func (s Service) updateNotes(c Caller, u Update, created bool) (notes []string) {
	if created {
		notes = append(notes, "Created a new, empty workflow. If you meant another, workflow_status with no id lists them.")
		notes = append(notes, s.namesakeNotes(c, u.ID)...)
	}
	if u.Progress == nil {
		return notes
	}
	if _, cut := keptProgress(*u.Progress); cut {
		notes = append(notes, fmt.Sprintf("Only the first %d bytes of progress were kept. Say the rest in your own answer.", maxProgress))
	}
	return notes
}
