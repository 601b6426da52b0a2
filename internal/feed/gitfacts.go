package feed

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/session"
)

const (
	// restingGap and workingGap are the least time between two looks at a card.
	restingGap = 300 * time.Millisecond
	workingGap = 3 * time.Second
	// After each look, cards at work wait for restFactor times as long as it took, up to longestRest.
	restFactor  = 50
	longestRest = 30 * time.Second
	// oncePatience is how long a command that prints one board waits for git.
	oncePatience = 5 * time.Second
)

// gitFacts decides when git looks at each card, and keeps what it said. One look runs at a time.
type gitFacts struct {
	// pass counts the calls of describe.
	pass int
	// ask is nil in a feed that goes without git.
	ask   func(ctx context.Context, top string) (*board.GitFacts, error)
	cards map[string]*gitCard
	// onlyLeft leaves out the cards that have sessions.
	onlyLeft bool
	// histories are by card, as of the last check.
	histories map[string]git.History
	// looks and answers lead to and from serve. Each has room for the one look under way.
	looks     chan string
	answers   chan gitAnswer
	looking   bool
	restUntil time.Time
}

type gitCard struct {
	// lastPass is the last in which the card was on the board.
	lastPass int
	facts    *board.GitFacts
	// cause is the card's now, and lookedFor what it was when the last look began.
	cause, lookedFor gitCause
	working          bool
	lookedAt         time.Time
}

// gitCause holds all that is a reason to look again when it changes.
type gitCause struct {
	activity, visit time.Time
	branch          string
	history         git.History
	left            bool
}

// gitAnswer ends a look. facts is nil if git failed.
type gitAnswer struct {
	path  string
	facts *board.GitFacts
	took  time.Duration
}

// describe describes the whole board, and forgets the cards that have left it.
func (g *gitFacts) describe(cards []*board.Card) {
	g.pass++
	for _, card := range cards {
		g.describeOne(card)
	}
	maps.DeleteFunc(g.cards, func(_ string, known *gitCard) bool { return known.lastPass != g.pass })
}

// describeOne gives a card in a repository what is known of it, and notes what has happened there.
func (g *gitFacts) describeOne(card *board.Card) {
	if g.ask == nil || card.Repository == "" || g.onlyLeft && len(card.Sessions) > 0 {
		return
	}
	known := g.cards[card.Path]
	if known == nil {
		known = &gitCard{}
		g.cards[card.Path] = known
	}
	known.lastPass = g.pass
	known.note(card, g.histories[card.Path])
	card.Git = known.facts
}

func (c *gitCard) note(card *board.Card, history git.History) {
	c.cause = gitCause{branch: card.Branch, history: history, left: len(card.Sessions) == 0}
	c.working = false
	for _, s := range card.Sessions {
		c.working = c.working || s.State == session.Working
		c.cause.activity = session.Latest(c.cause.activity, s.LastSignOfLife())
		c.cause.visit = session.Latest(c.cause.visit, s.Visit.At)
	}
}

// noteHistories finds the commits that no agent on the board has made.
func (g *gitFacts) noteHistories(checkouts map[string]*git.Checkout) {
	if g.ask == nil {
		return
	}
	g.histories = make(map[string]git.History, len(checkouts))
	for _, checkout := range checkouts {
		g.histories[checkout.Place.Path] = checkout.History()
	}
}

// next returns the card to look at next and when, or "" if nothing has happened anywhere.
func (g *gitFacts) next() (path string, due time.Time) {
	for candidate, card := range g.cards {
		var at time.Time
		switch {
		case card.lookedAt.IsZero():
		case card.cause == card.lookedFor:
			continue
		case card.working:
			at = session.Latest(card.lookedAt.Add(workingGap), g.restUntil)
		default:
			at = card.lookedAt.Add(restingGap)
		}
		if path == "" || g.precedes(candidate, at, path, due) {
			path, due = candidate, at
		}
	}
	return path, due
}

// precedes breaks a tie in favour of the card that has waited longest, so that none starves.
func (g *gitFacts) precedes(a string, aDue time.Time, b string, bDue time.Time) bool {
	return cmp.Or(aDue.Compare(bDue), g.cards[a].lookedAt.Compare(g.cards[b].lookedAt), cmp.Compare(a, b)) < 0
}

// advance sends a card to be looked at if one is due. Otherwise the channel, if any, says when one will be.
func (g *gitFacts) advance() <-chan time.Time {
	if g.looking {
		return nil
	}
	path, due := g.next()
	if path == "" {
		return nil
	}
	if wait := time.Until(due); wait > 0 {
		return time.After(wait)
	}
	g.looking = true
	g.cards[path].lookedFor = g.cards[path].cause
	g.looks <- path
	return nil
}

// serve runs git for each look, until ctx ends.
func (g *gitFacts) serve(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case path := <-g.looks:
			began := time.Now()
			facts, _ := g.ask(ctx, path) // A card without facts is better than one with old ones.
			g.answers <- gitAnswer{path, facts, time.Since(began)}
		}
	}
}

func (g *gitFacts) take(answer gitAnswer, now time.Time) {
	g.looking = false
	g.restUntil = now.Add(min(restFactor*answer.took, longestRest))
	if card := g.cards[answer.path]; card != nil {
		card.facts = answer.facts
		card.lookedAt = now
	}
}

// lookAtAll is for a board that is printed once.
func (g *gitFacts) lookAtAll() {
	ctx, cancel := context.WithTimeout(context.Background(), oncePatience)
	defer cancel()
	var looks errgroup.Group
	looks.SetLimit(runtime.NumCPU())
	for path, card := range g.cards {
		looks.Go(func() (err error) {
			card.lookedFor = card.cause
			card.facts, err = g.ask(ctx, path)
			return err
		})
	}
	_ = looks.Wait() // That card has no facts.
}

// isCurrent reports whether git has answered for a card since the last that happened there.
func (g *gitFacts) isCurrent(path string) bool {
	card := g.cards[path]
	return card != nil && card.facts != nil && card.cause == card.lookedFor && !g.looking
}
