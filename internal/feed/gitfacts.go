package feed

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/internal/board"
	"muster/internal/checks"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/pulls"
	"muster/internal/session"
	"muster/internal/store"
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
	// mostTasks bounds the tasks whose worktrees get trial merges.
	mostTasks = 32
)

// gitFacts decides when git looks at each card, and keeps what it said. One look runs at a time.
type gitFacts struct {
	// pass counts the calls of describe.
	pass  int
	store store.Store
	// cards is nil in a feed that goes without git. It also has tasks' worktrees.
	cards map[string]*gitCard
	// taskConflicts are by card, and then by branch.
	taskConflicts map[string]map[string][]board.Conflict
	checks        store.Mirror[checks.Record]
	pulls         store.Mirror[pulls.Record]
	withPulls     bool
	// pullsAsks leads to servePulls, in a dashboard.
	pullsAsks chan pullsAsk
	// onlyLeft leaves out the cards that have sessions.
	onlyLeft bool
	// histories are by card, as of the last check.
	histories map[string]git.History
	// looks and answers lead to and from serve. Each has room for the one look under way.
	looks     chan gitLook
	answers   chan gitAnswer
	looking   bool
	restUntil time.Time
}

type gitCard struct {
	// lastPass is the last in which the card was on the board.
	lastPass   int
	repository string
	// parent is set on a task's worktree, to the path of its card.
	parent string
	// work, check and clashes are what looks have found, and facts and pull what follows from that.
	work    *git.Work
	check   *board.Check
	clashes map[string][]string
	facts   *board.GitFacts
	pull    *board.PullRequest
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
	checked         *checks.Record
	checking        bool
}

// gitAnswer ends a look. work is nil if git failed.
type gitAnswer struct {
	path    string
	work    *git.Work
	check   *board.Check
	clashes map[string][]string
	took    time.Duration
}

func newGitFacts(s store.Store) gitFacts {
	g := gitFacts{store: s, cards: map[string]*gitCard{}}
	g.checks.Dir, g.pulls.Dir = s.Dir(store.Checks), s.Dir(store.Pulls)
	return g
}

// describe notes what has happened on each card, forgets those that have left the board, and shows what is known of the rest.
func (g *gitFacts) describe(cards []*board.Card) {
	if g.cards == nil {
		return
	}
	g.pass++
	for _, card := range cards {
		if card.Repository != "" && (!g.onlyLeft || len(card.Sessions) == 0) {
			known := g.card(card.Path)
			known.note(card, g.histories[card.Path])
			known.cause.checked, _ = g.checks.Held(checks.Path(g.store, card.Path))
			known.cause.checking = known.cause.checked.Running()
		}
	}
	if !g.onlyLeft {
		g.noteTasks(cards)
	}
	for path, known := range g.cards {
		if known.lastPass != g.pass {
			known.work.Drop()
			delete(g.cards, path)
			g.compose(time.Now())
		}
	}
	for _, card := range cards {
		g.show(card)
	}
}

func (g *gitFacts) card(path string) *gitCard {
	known := g.cards[path]
	if known == nil {
		known = &gitCard{repository: git.Find(path).Place.Repo}
		g.cards[path] = known
	}
	known.lastPass = g.pass
	return known
}

// noteTasks adds the worktrees of the latest tasks, unless an agent has a card there.
func (g *gitFacts) noteTasks(cards []*board.Card) {
	var tasks []board.Subject
	for card, s := range (board.Snapshot{Cards: cards}).Sessions() {
		agents := s.Subagents
		for _, group := range s.Groups {
			if group.Source == board.SourceDelegated {
				agents = append(slices.Clip(agents), group.Agents...)
			}
		}
		for _, a := range agents {
			if a.Worktree != "" && a.State != session.Queued && card.Repository != "" {
				tasks = append(tasks, board.Subject{Card: card, Agent: a})
			}
		}
	}
	slices.SortStableFunc(tasks, func(a, b board.Subject) int { return b.Agent.UpdatedAt.Compare(a.Agent.UpdatedAt) })
	for _, t := range tasks[:min(len(tasks), mostTasks)] {
		a := t.Agent
		if known := g.cards[a.Worktree]; known != nil && known.lastPass == g.pass || !disk.Stat(a.Worktree).Exists() {
			continue
		}
		known := g.card(a.Worktree)
		known.parent, known.working = t.Card.Path, a.State == session.Working
		known.cause = gitCause{activity: a.UpdatedAt, branch: a.Branch, history: g.histories[t.Card.Path]}
	}
}

func (c *gitCard) note(card *board.Card, history git.History) {
	c.cause = gitCause{branch: card.Branch, history: history, left: len(card.Sessions) == 0}
	c.working, c.parent = false, ""
	for _, s := range card.Sessions {
		c.working = c.working || s.State == session.Working
		c.cause.activity = session.Latest(c.cause.activity, s.LastSignOfLife())
		c.cause.visit = session.Latest(c.cause.visit, s.Visit.At)
	}
}

// noteHistories finds what no agent on the board has done: commits, checks and pull requests.
func (g *gitFacts) noteHistories(checkouts map[string]*git.Checkout) {
	if g.cards == nil {
		return
	}
	g.checks.Refresh()
	if g.withPulls && g.pulls.Refresh() {
		g.compose(time.Now())
	}
	g.askForPulls(time.Now())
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
	first, second := g.cards[a], g.cards[b]
	return cmp.Or(aDue.Compare(bDue), first.lookedAt.Compare(second.lookedAt), cmp.Compare(first.parent, second.parent),
		cmp.Compare(a, b)) < 0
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
	g.looks <- gitLook{path, g.cards[path].cause.checked, g.siblingsOf(path)}
	return nil
}

// serve runs git for each look, until ctx ends.
func (g *gitFacts) serve(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case l := <-g.looks:
			began := time.Now()
			answer := g.look(ctx, l)
			answer.clashes = clashes(ctx, answer.work, l.siblings)
			answer.took = time.Since(began)
			g.answers <- answer
		}
	}
}

func (g *gitFacts) take(answer gitAnswer, now time.Time) {
	g.looking = false
	g.restUntil = now.Add(min(restFactor*answer.took, longestRest))
	card := g.cards[answer.path]
	if card == nil {
		answer.work.Drop()
		return
	}
	card.work.Drop()
	card.work, card.check, card.lookedAt = answer.work, answer.check, now
	g.setClashes(answer.path, answer.clashes)
	g.compose(now)
}

// dropWork removes what the trial merges have written.
func (g *gitFacts) dropWork() {
	for _, card := range g.cards {
		card.work.Drop()
	}
	select {
	case answer := <-g.answers:
		answer.work.Drop()
	default:
	}
}

// lookAtAll is for a board that is printed once.
func (g *gitFacts) lookAtAll() {
	ctx, cancel := context.WithTimeout(context.Background(), oncePatience)
	defer cancel()
	defer g.dropWork()
	paths := slices.SortedFunc(maps.Keys(g.cards), func(a, b string) int { return cmp.Compare(g.cards[a].parent, g.cards[b].parent) })
	answers := make([]gitAnswer, len(paths))
	var looks errgroup.Group
	looks.SetLimit(runtime.NumCPU())
	for i, path := range paths {
		card := g.cards[path]
		card.lookedFor = card.cause
		looks.Go(func() error {
			answers[i] = g.look(ctx, gitLook{path: path, checked: card.cause.checked})
			return nil
		})
	}
	_ = looks.Wait() // None fails.
	// Each is tried against those before it.
	for _, answer := range answers {
		answer.clashes = clashes(ctx, answer.work, g.siblingsOf(answer.path))
		g.take(answer, time.Now())
	}
}

// isCurrent reports whether git has answered for a card since the last that happened there.
func (g *gitFacts) isCurrent(path string) bool {
	card := g.cards[path]
	return card != nil && card.facts != nil && card.cause == card.lookedFor && !g.looking
}
