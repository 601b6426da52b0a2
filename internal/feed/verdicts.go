package feed

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/checks"
	"muster/internal/git"
	"muster/internal/pulls"
	"muster/internal/store"
)

// gitLook is all that is needed to look at one worktree.
type gitLook struct {
	path    string
	checked *checks.Record
	// siblings are the other worktrees of its repository as they were last seen, by their paths.
	siblings map[string]*git.Work
}

// look asks git about a worktree, and tries it against the default branch. A git that is too old for that gives no verdict.
func (g *gitFacts) look(ctx context.Context, l gitLook) gitAnswer {
	answer := gitAnswer{path: l.path}
	// A card without facts is better than one with old ones.
	if work, err := git.Look(ctx, l.path, g.store.Dir(store.Trials)); err == nil {
		_ = work.TryBase(ctx)
		answer.work, answer.check = work, l.checked.For(ctx, work)
	}
	return answer
}

// clashes returns the files in which a work conflicts with each of its siblings, by their paths.
func clashes(ctx context.Context, work *git.Work, siblings map[string]*git.Work) map[string][]string {
	if work == nil || len(siblings) == 0 {
		return nil
	}
	conflicts, _ := work.TrySiblings(ctx, slices.Collect(maps.Values(siblings))) // Then there is no verdict.
	byPath := map[string][]string{}
	for path, sibling := range siblings {
		if files := conflicts[sibling]; len(files) > 0 {
			byPath[path] = files
		}
	}
	return byPath
}

// siblingsOf leaves out a task's own card, whose files an apply compares in a way of its own.
func (g *gitFacts) siblingsOf(path string) map[string]*git.Work {
	own, siblings := g.cards[path], map[string]*git.Work{}
	for otherPath, other := range g.cards {
		if other != own && other.work != nil && other.repository == own.repository && other.parent != path && own.parent != otherPath {
			siblings[otherPath] = other.work
		}
	}
	return siblings
}

// setClashes records a worktree's conflicts on both sides.
func (g *gitFacts) setClashes(path string, found map[string][]string) {
	g.cards[path].clashes = found
	for otherPath, other := range g.cards {
		delete(other.clashes, path)
		if files := found[otherPath]; files != nil {
			if other.clashes == nil {
				other.clashes = map[string][]string{}
			}
			other.clashes[path] = files
		}
	}
}

// conflictsOf lists that with the default branch first.
func (g *gitFacts) conflictsOf(c *gitCard) []board.Conflict {
	conflicts := slices.Clone(c.work.Facts.Conflicts)
	for _, path := range slices.Sorted(maps.Keys(c.clashes)) {
		if other := g.cards[path]; other != nil && other.work != nil {
			conflicts = append(conflicts, board.Conflict{With: other.work.Branch(), Files: c.clashes[path], Sibling: true})
		}
	}
	return conflicts
}

// compose works out what each card shows. What has not changed keeps its pointer.
func (g *gitFacts) compose(now time.Time) {
	for _, c := range g.cards {
		var facts *board.GitFacts
		var pull *board.PullRequest
		if c.work != nil {
			facts = new(c.work.Facts)
			facts.Conflicts = g.conflictsOf(c)
			pull = g.pullsOf(c.repository).Of(c.work.Pushed, c.work.Head, now)
		}
		if !reflect.DeepEqual(facts, c.facts) {
			c.facts = facts
		}
		if !reflect.DeepEqual(pull, c.pull) {
			c.pull = pull
		}
	}
	g.taskConflicts = map[string]map[string][]board.Conflict{}
	for _, c := range g.cards {
		if c.parent == "" || c.facts == nil || len(c.facts.Conflicts) == 0 {
			continue
		}
		if g.taskConflicts[c.parent] == nil {
			g.taskConflicts[c.parent] = map[string][]board.Conflict{}
		}
		g.taskConflicts[c.parent][c.cause.branch] = c.facts.Conflicts
	}
}

// show puts on a card what is known of it.
func (g *gitFacts) show(card *board.Card) {
	if known := g.cards[card.Path]; known != nil {
		card.Git, card.Check, card.PullRequest, card.TaskConflicts = known.facts, known.check, known.pull, g.taskConflicts[card.Path]
	}
}

func (g *gitFacts) pullsOf(repository string) *pulls.Record {
	if !g.withPulls {
		return nil
	}
	record, _ := g.pulls.Held(pulls.Path(g.store, repository)) // The next answer replaces one that cannot be read.
	return record
}

// pullsAsk asks for the pull requests of some branches. dir is a worktree of their repository.
type pullsAsk struct {
	repository, dir string
	branches        []string
}

// askForPulls has gh called for one repository that has pushed branches, if any is due. It waits until each has had its first look.
func (g *gitFacts) askForPulls(now time.Time) {
	if g.pullsAsks == nil || !g.withPulls {
		return
	}
	var ask pullsAsk
	for _, path := range slices.Sorted(maps.Keys(g.cards)) {
		switch c := g.cards[path]; {
		case c.lookedAt.IsZero() && c.parent == "":
			return
		case c.work == nil || c.work.Pushed.Branch == "" || c.repository != cmp.Or(ask.repository, c.repository):
		case g.pullsOf(c.repository).Due(now):
			ask = pullsAsk{c.repository, path, append(ask.branches, c.work.Pushed.Branch)}
		}
	}
	if ask.repository != "" {
		select {
		case g.pullsAsks <- ask:
		default:
		}
	}
}

// servePulls calls gh for each ask, until ctx ends.
func (g *gitFacts) servePulls(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case ask := <-g.pullsAsks:
			_ = pulls.Refresh(ctx, g.store, ask.repository, ask.dir, ask.branches) // The card is then as it was.
		}
	}
}
