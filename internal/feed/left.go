package feed

import (
	"path/filepath"
	"slices"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/join"
)

// withLeft adds the linked worktrees in which agents have run. Only git can say whether they still hold work.
func (f *Feed) withLeft(facts join.Facts, known map[string]*git.Checkout) join.Facts {
	if f.git.cards == nil {
		return facts
	}
	if facts.Check {
		f.worked.Refresh()
	}
	stored, _ := f.worked.All() // One that cannot be read is written again by the next agent there.
	latest := map[string]board.Worked{}
	for _, w := range stored {
		latest[w.Path] = *w
	}
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if !o.Alive && !o.StandIn && o.Place.Linked && !latest[o.Place.Path].At.After(o.UpdatedAt) && f.store.IsPersons(o.Place) {
			latest[o.Place.Path] = board.Worked{Path: o.Place.Path, Session: o.ID, At: o.UpdatedAt}
		}
	}
	facts.Left = nil
	for path, w := range latest {
		if !disk.Stat(filepath.Join(path, ".git")).Exists() {
			f.store.ForgetWorked(path)
			continue
		}
		if f.checkouts[path] == nil {
			f.checkouts[path] = refreshed(known[path], path)
		}
		facts.Left = append(facts.Left, join.Left{Place: f.checkouts[path].Place, Session: w.Session})
	}
	return facts
}

// withoutEmpty drops the cards that have neither sessions nor work, and forgets those that git has found so.
func (f *Feed) withoutEmpty(cards []*board.Card) []*board.Card {
	isEmpty := func(card *board.Card) bool { return len(card.Sessions) == 0 && !card.Git.HasUnlandedWork() }
	if !slices.ContainsFunc(cards, isEmpty) {
		return cards
	}
	for _, card := range cards {
		if isEmpty(card) && f.git.isCurrent(card.Path) {
			f.store.ForgetWorked(card.Path)
		}
	}
	return slices.DeleteFunc(slices.Clone(cards), isEmpty)
}
