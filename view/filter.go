package view

import (
	"slices"
	"strings"

	"muster/internal/board"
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

func (q query) agents(all []*board.Agent) []*board.Agent {
	if len(q) == 0 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(a *board.Agent) bool {
		return !q.matches(a.Label, a.Phase, a.Model, string(a.Provider), string(a.State))
	})
}
