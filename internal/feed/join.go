package feed

import (
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/join"
	"muster/internal/proc"
)

// take adds cards and panes to the facts, and keeps them.
func (f *Feed) take(facts join.Facts) {
	f.indexed = facts
	facts, err := f.binder.Bind(facts)
	facts = f.withPlaces(facts)
	facts = f.withSuspensions(facts)
	if err != nil {
		facts.Notices = append(slices.Clip(facts.Notices), err.Error())
	}
	if f.Hints != nil {
		facts.Notices = slices.Concat(facts.Notices, f.Hints(facts))
	}
	// The first board does not wait for tmux.
	if f.seating != nil && f.local.Version != 0 {
		facts.Seats = f.seating.seats(facts)
	}
	f.facts = facts.WithNesting()
}

// joinWhatIsSure leaves out the requests that a hook may yet answer. If there are any, the channel says when to join again.
func (f *Feed) joinWhatIsSure() <-chan time.Time {
	now := time.Now()
	sure, next := f.facts.WithoutDoubtfulRequests(now, f.doubt)
	f.join(sure, now)
	if next.IsZero() {
		return nil
	}
	return time.After(time.Until(next))
}

// askPanesAgain is the last look before a request is believed: a pane's title may be the only sign that it was answered.
func (f *Feed) askPanesAgain() {
	facts := f.indexed
	facts.Check = true
	f.take(facts)
}

// join makes facts the local board.
func (f *Feed) join(facts join.Facts, now time.Time) {
	facts.Sessions = f.providers.Conclude(facts.Sessions, now)
	joined := f.joiner.Join(facts.WithResumes(), now)
	f.git.describe(joined.Cards)
	keepUnchanged(joined.Cards, f.local.Cards)
	hasSessions := slices.ContainsFunc(joined.Cards, func(card *board.Card) bool { return len(card.Sessions) > 0 })
	joined.Installed = !hasSessions && f.Installed != nil && f.Installed()
	f.local = joined
}

// redescribe puts git's latest facts on the local board, whose cards may have been delivered and cannot change.
func (f *Feed) redescribe() {
	cards := slices.Clone(f.local.Cards)
	for i, card := range cards {
		described := new(*card)
		if f.git.show(described); !described.SameWork(card) {
			cards[i] = described
		}
	}
	f.local.Cards = cards
}

// keepUnchanged gives a card that has neither changed nor moved its old pointer, so that it is not drawn again.
func keepUnchanged(cards, old []*board.Card) {
	for i := range min(len(cards), len(old)) {
		if old[i].Same(cards[i]) {
			cards[i] = old[i]
		}
	}
}

// withPlaces finds each session's card. The periodic check also follows checkouts, and forgets the directories that nobody is in.
func (f *Feed) withPlaces(facts join.Facts) join.Facts {
	facts = facts.Clone()
	known := f.checkouts
	before := len(known)
	if facts.Check || known == nil {
		f.checkouts = make(map[string]*git.Checkout, len(known))
	}
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		checkout := f.checkouts[o.Dir]
		if checkout == nil {
			checkout = refreshed(known[o.Dir], o.Dir)
			f.checkouts[o.Dir] = checkout
		}
		o.Place = checkout.Place
	}
	facts = f.withLeft(facts, known)
	if facts.Check || len(f.checkouts) != before {
		f.git.noteHistories(f.checkouts)
	}
	return facts
}

func refreshed(checkout *git.Checkout, dir string) *git.Checkout {
	if checkout == nil {
		return git.Find(dir)
	}
	checkout.Refresh()
	return checkout
}

// suspension is whether a session's process was stopped, at a count of the session's readings.
type suspension struct {
	stopped  bool
	readings int
}

// withSuspensions marks the sessions whose process is stopped. That raises no event, so it is asked again
// in each periodic check that has read the session's files.
func (f *Feed) withSuspensions(facts join.Facts) join.Facts {
	facts = facts.Clone()
	known := f.suspensions
	if facts.Check || known == nil {
		f.suspensions = make(map[string]suspension, len(known))
	}
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if !o.Alive || o.Elsewhere != "" {
			continue
		}
		last, asked := known[o.ID]
		if !asked || facts.Check && (last.stopped || last.readings != o.Readings) {
			info, _ := proc.Lookup(o.Process.PID)
			last = suspension{info.Stopped, o.Readings}
		}
		f.suspensions[o.ID] = last
		o.Suspended = last.stopped
	}
	return facts
}
