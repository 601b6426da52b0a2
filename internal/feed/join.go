package feed

import (
	"reflect"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/git"
)

// join adds cards and panes to the facts, and makes them the local board.
func (f *Feed) join(facts board.Facts) {
	f.place(facts)
	if err := f.binder.bind(facts); err != nil {
		facts.Notices = append(slices.Clip(facts.Notices), err.Error())
	}
	if f.Hints != nil {
		facts.Notices = slices.Concat(facts.Notices, f.Hints(facts))
	}
	facts.MarkNested()
	joined := board.Join(facts, time.Now())
	keepUnchanged(joined.Cards, f.local.Cards)
	f.local = joined
}

// keepUnchanged gives a card that has not changed its old pointer, so that it is not drawn again.
func keepUnchanged(cards, old []*board.Card) {
	byPath := make(map[string]*board.Card, len(old))
	for _, card := range old {
		byPath[card.Path] = card
	}
	for i, card := range cards {
		if before := byPath[card.Path]; reflect.DeepEqual(before, card) {
			cards[i] = before
		}
	}
}

// place finds each session's card. The periodic check also follows checkouts, and forgets the directories that nobody is in.
func (f *Feed) place(facts board.Facts) {
	known := f.checkouts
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
}

func refreshed(checkout *git.Checkout, dir string) *git.Checkout {
	if checkout == nil {
		return git.Find(dir)
	}
	checkout.Refresh()
	return checkout
}
