// Package indexer follows the files that the agents write and, as a goroutine,
// reports summaries of them. It reads only what a session's record names, and
// of that only the new bytes.
//
// Run and Index are the entry points. Each session's own files are its provider's
// to read, and so are its runs'. Their summaries are cached here, and the ledgers are read here.
package indexer

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/provider"
	"muster/internal/store"
)

const (
	// debounce is the least time between two reports of file changes. The first change is reported at once.
	debounce = 20 * time.Millisecond
)

// Indexer remembers how far it has read. One goroutine owns it.
type Indexer struct {
	// HooksOnly leaves out the sessions that no hook has reported.
	HooksOnly bool
	// Brief leaves out the runs that their lead has said are over.
	Brief bool
	// CountFor is how long Index goes on adding up the usage of long sessions.
	CountFor time.Duration

	store       store.Store
	providers   provider.Set
	discoveries []*discovery
	sessions    map[string]*followed
	runs        map[runKey]*run
	ledgers     ledgers
	// paths are those last given to the watcher.
	paths map[string]bool
	// behind means that the last pass left something unread, and rewatch that paths may be out of date.
	behind, rewatch bool
	// uncounted means that some usage has yet to be added up.
	uncounted bool
}

// changes are the paths that have raised events, and their folders.
type changes map[string]bool

func changesOf(paths map[string]bool) changes {
	c := make(changes, 2*len(paths))
	for path := range paths {
		c[path] = true
		c[filepath.Dir(path)] = true
	}
	return c
}

// New returns an indexer that keeps summaries of ended runs in s.
func New(s store.Store, providers provider.Set) *Indexer {
	return &Indexer{store: s, providers: providers, discoveries: discoveries(s, providers), ledgers: newLedgers(s)}
}

// Run passes on each report from in with the summaries added, and again
// whenever a file changes, until ctx ends.
func (x *Indexer) Run(ctx context.Context, in <-chan join.Facts, out chan<- join.Facts) {
	watcher := disk.NewWatcher()
	defer watcher.Close()
	x.ledgers.prepare()
	var facts join.Facts
	var quietUntil time.Time
	for {
		var changed changes
		var readOn <-chan time.Time
		if x.behind || x.uncounted {
			readOn = time.After(0)
		}
		facts.Check = false
		select {
		case <-ctx.Done():
			return
		case <-readOn:
		case facts = <-in:
		case e := <-watcher.Events:
			time.Sleep(time.Until(quietUntil))
			changed = changesOf(watcher.Drain(e))
			quietUntil = time.Now().Add(debounce)
		}
		select {
		case out <- x.indexAndWatch(facts, changed, watcher):
		case <-ctx.Done():
		}
	}
}

// indexAndWatch reads a path again when its watch is new: what changed just before has raised no event.
func (x *Indexer) indexAndWatch(facts join.Facts, changed changes, watcher *disk.Watcher) join.Facts {
	indexed := x.index(facts, changed)
	for x.rewatch {
		x.rewatch = false
		x.paths = x.watched()
		if !watcher.Set(x.paths) {
			break
		}
		indexed = x.index(facts, changesOf(x.paths))
	}
	return indexed
}

// Index returns facts with the summaries added.
func (x *Indexer) Index(facts join.Facts) join.Facts {
	indexed := x.index(facts, nil)
	for began := time.Now(); x.behind || x.uncounted && time.Since(began) < x.CountFor; {
		facts.Check = false
		indexed = x.index(facts, nil)
		indexed.Check = true
	}
	return indexed
}

// Sessions returns facts with only what the sessions' own files add: no runs, and no delegated work.
func (x *Indexer) Sessions(facts join.Facts) join.Facts {
	facts.Sessions = x.withDiscovered(facts, nil)
	x.readSessions(facts, nil)
	return facts
}

// index reports on every session, but reads only the files that may have changed.
func (x *Indexer) index(facts join.Facts, changed changes) join.Facts {
	facts.Sessions = x.withDiscovered(facts, changed)
	sessions, reread := x.readSessions(facts, changed)
	if reread {
		x.assignRuns(facts.Sessions, sessions)
	}
	x.rewatch = x.rewatch || reread || facts.Check
	for i, s := range sessions {
		x.rewatch = s.readRuns(changed, facts.Check) || x.rewatch
		facts.Sessions[i].Runs = s.summaries
	}
	x.joinResumes(facts.Sessions)
	x.ledgers.attach(&facts, changed)
	return facts
}

func (x *Indexer) watched() map[string]bool {
	paths := map[string]bool{x.ledgers.marks.Dir: true}
	for _, d := range x.discoveries {
		paths[d.Dir()] = !x.HooksOnly
	}
	for _, s := range x.sessions {
		for _, path := range s.following.Watch {
			paths[path] = true
		}
	}
	for _, r := range x.runs {
		for _, path := range r.watch {
			paths[path] = true
		}
	}
	return paths
}

func (c changes) touch(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return c[path] })
}
