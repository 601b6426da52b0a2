package view

import (
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/session"
)

// query is the words of a filter that have yet to be found. A row matches if it
// has them all, in its own texts or in the names of what it lies under.
type query []string

func newQuery(text string) query { return strings.Fields(strings.ToLower(text)) }

func (q query) without(texts ...string) query {
	if len(q) == 0 {
		return nil
	}
	all := strings.ToLower(strings.Join(texts, "\n"))
	return slices.DeleteFunc(slices.Clone(q), func(word string) bool { return strings.Contains(all, word) })
}

func (q query) matches(texts ...string) bool { return len(q.without(texts...)) == 0 }

func (q query) withoutCard(card *board.Card) query {
	if card.Stale {
		q = q.without("stale")
	}
	return q.without(card.Host+":"+card.Title(), card.Name, card.Branch, landingWords(card))
}

// withoutSession returns the words left for a session's children. They share its names, but not its state or what it says.
func (q query) withoutSession(r Row) query {
	if len(q) == 0 {
		return nil
	}
	s := r.Session
	r.Kind = SessionRow
	standing, _ := s.Standing()
	q = q.without(s.Title, s.Seat.Window, s.Seat.Name, s.Seat.AutomaticName, s.Machine)
	if q.matches(string(s.Provider), s.Model, s.Preview, s.Note, string(s.State), stateWords(standing), r.stateWords()) {
		return nil
	}
	return q
}

// withoutGroup returns the words left for a group's agents.
func (q query) withoutGroup(r Row) query {
	if len(q) == 0 {
		return nil
	}
	r.Kind = GroupRow
	q = q.without(r.Group.Name)
	if q.matches(r.Group.Note, r.Group.Progress, r.stateWords()) {
		return nil
	}
	return q
}

func (q query) agents(all []*board.Agent) []*board.Agent {
	if len(q) == 0 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(a *board.Agent) bool {
		return !q.matches(a.Label, a.Phase, a.Model, a.Preview, a.Branch, a.Machine, string(a.Provider), stateWords(a.State))
	})
}

// stateWords is what a row's marks mean, in the words of the header and the help.
func (r Row) stateWords() string {
	if r.Unseen() {
		return stateWords(r.State()) + " unseen"
	}
	return stateWords(r.State())
}

func stateWords(state session.State) string {
	if state.NeedsUser() {
		return string(state) + " needs you"
	}
	return string(state)
}
