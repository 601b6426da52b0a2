package feed

import (
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/session"
)

func TestGitLooksOnlyAfterSomethingHappened(t *testing.T) {
	began := time.Now()
	later := began.Add(time.Second)
	const never = -1
	for name, c := range map[string]struct {
		change func(*gitFacts, *board.Card, *board.Session)
		took   time.Duration
		want   time.Duration
	}{
		"nothing":     {func(*gitFacts, *board.Card, *board.Session) {}, 0, never},
		"a turn ends": {func(_ *gitFacts, _ *board.Card, s *board.Session) { s.UpdatedAt = later }, time.Second, restingGap},
		"a visit":     {func(_ *gitFacts, _ *board.Card, s *board.Session) { s.Visit.At = later }, 0, restingGap},
		"a checkout":  {func(_ *gitFacts, c *board.Card, _ *board.Session) { c.Branch = "other" }, 0, restingGap},
		"a commit": {func(g *gitFacts, c *board.Card, _ *board.Session) {
			g.histories = map[string]git.History{c.Path: 1}
		}, 0, restingGap},
		"a group works": {func(_ *gitFacts, _ *board.Card, s *board.Session) {
			s.State, s.Groups = session.Working, []*board.Group{{UpdatedAt: later}}
		}, 0, workingGap},
		"work in a huge checkout": {func(_ *gitFacts, _ *board.Card, s *board.Session) {
			s.State, s.UpdatedAt = session.Working, later
		}, 200 * time.Millisecond, 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			g := &gitFacts{cards: map[string]*gitCard{}, looks: make(chan gitLook, 1)}
			session := &board.Session{State: session.Done, UpdatedAt: began}
			card := &board.Card{Path: "/a", Repository: "a", Sessions: []*board.Session{session}}
			g.describe([]*board.Card{card, {Path: "/plain"}})
			g.advance()
			g.take(gitAnswer{path: (<-g.looks).path, took: c.took}, began)
			c.change(g, card, session)
			g.describe([]*board.Card{card})
			var got time.Duration = never
			if path, due := g.next(); path != "" {
				got = due.Sub(began)
			}
			if got != c.want {
				t.Errorf("the next look is after %v, want %v", got, c.want)
			}
		})
	}
}
