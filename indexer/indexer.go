// Package indexer follows the files that the agents write and, as a goroutine,
// reports summaries of them. It reads only what a session's record names, and
// of that only the new bytes.
package indexer

import (
	"context"
	"path/filepath"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/store"
)

// debounce is the least time between two reports of file changes. The first
// change is reported at once.
const debounce = 20 * time.Millisecond

// Indexer remembers how far it has read. One goroutine owns it.
type Indexer struct {
	// HooksOnly leaves out the sessions that no hook has reported.
	HooksOnly bool
	// Brief leaves out the runs that Claude has said are over.
	Brief bool

	discovery discovery
	// behind means that the last pass left something unread.
	behind   bool
	store    store.Store
	sessions map[string]*session
	runs     map[runKey]*run
	// journals are the live runs, by the path of their journal.
	journals map[string]*run
	ledgers  ledgers
}

// follower reads one session's files.
type follower interface {
	// refresh brings the follower up to date with the files, or as far as is quick.
	refresh(o board.Observed)
	// describe adds to o what the last refresh found. It does no I/O.
	describe(o *board.Observed)
	// watch adds the paths whose changes should show at once.
	watch(paths map[string]bool)
	// behind reports whether there is more to read already.
	behind() bool
}

type session struct {
	follower
	record  *board.Record
	alive   bool
	watched map[string]bool
}

// New returns an indexer that keeps summaries of ended runs in s.
func New(s store.Store) *Indexer {
	return &Indexer{store: s, discovery: newDiscovery(s), ledgers: ledgers{store: s, marks: store.Folder[store.Mark]{Dir: s.Dir(store.Active)}}}
}

// Run passes on each report from in with the summaries added, and again
// whenever a file changes, until ctx ends.
func (x *Indexer) Run(ctx context.Context, in <-chan board.Facts, out chan<- board.Facts) {
	watcher := disk.NewWatcher()
	defer watcher.Close()
	x.ledgers.prepare()
	var facts board.Facts
	var quietUntil time.Time
	for {
		var changed map[string]bool
		var more <-chan time.Time
		if x.behind {
			more = time.After(0)
		}
		select {
		case <-more:
			facts.Check = false
		case <-ctx.Done():
			return
		case facts = <-in:
		case e := <-watcher.Events:
			time.Sleep(time.Until(quietUntil))
			changed, facts.Check = watcher.Drain(e), false
			quietUntil = time.Now().Add(debounce)
		}
		indexed, enough := x.advance(changed)
		if !enough {
			indexed = x.index(facts, changed)
			for paths := x.watched(); watcher.Set(paths); paths = x.watched() {
				indexed = x.index(facts, paths)
			}
		}
		select {
		case out <- indexed:
		case <-ctx.Done():
			return
		}
	}
}

// Index returns facts with the summaries added.
func (x *Indexer) Index(facts board.Facts) board.Facts {
	indexed := x.index(facts, nil)
	for facts.Check = false; x.behind; {
		indexed = x.index(facts, nil)
		indexed.Check = true
	}
	return indexed
}

func (x *Indexer) index(facts board.Facts, changed map[string]bool) board.Facts {
	if x.behind = false; !x.HooksOnly {
		facts.Sessions = x.discovery.add(facts.Sessions, facts.Check, changed)
	}
	all := make([]board.Observed, len(facts.Sessions))
	sessions := make(map[string]*session, len(all))
	stirred := map[string]bool{}
	for i, o := range facts.Sessions {
		s := x.sessions[o.ID]
		if s == nil {
			s = &session{follower: x.follower(o.Provider)}
		}
		if facts.Check || s.behind() || s.record != o.Record || s.alive != o.Alive || touches(changed, s.watched) {
			s.refresh(o)
			s.record, s.alive, s.watched = o.Record, o.Alive, map[string]bool{}
			if o.Alive {
				s.watch(s.watched)
			}
			stirred[o.ID] = true
		}
		s.describe(&o)
		if x.behind = x.behind || s.behind(); !o.Hooked && !o.Alive && !s.behind() && (len(o.Launches) == 0 || time.Since(o.UpdatedAt) > 2*board.Linger) {
			x.discovery.forget(o.ID)
		}
		all[i], sessions[o.ID] = o, s
	}
	x.sessions = sessions
	x.indexRuns(all, stirred, changed, facts.Check)
	facts.Sessions = all
	x.ledgers.attach(&facts, changed)
	return facts
}

func (x *Indexer) follower(provider board.Provider) follower {
	switch provider {
	case board.Claude:
		return &claudeSession{transcript: claudeTranscript{store: x.store}}
	case board.Codex:
		return &codexSession{}
	}
	return hooksOnly{}
}

// hooksOnly follows nothing, for a provider whose events say it all.
type hooksOnly struct{}

func (hooksOnly) behind() bool             { return false }
func (hooksOnly) refresh(board.Observed)   {}
func (hooksOnly) describe(*board.Observed) {}
func (hooksOnly) watch(map[string]bool)    {}

func (x *Indexer) watched() map[string]bool {
	paths := map[string]bool{x.ledgers.marks.Dir: true, x.discovery.dir(): x.discovery.stamp.Exists()}
	for _, s := range x.sessions {
		for path := range s.watched {
			paths[path] = true
		}
	}
	for _, r := range x.runs {
		if path := r.watched(); path != "" {
			paths[path] = true
		}
	}
	return paths
}

func touches(changed, watched map[string]bool) bool {
	for path := range changed {
		if watched[path] || watched[filepath.Dir(path)] {
			return true
		}
	}
	return false
}
