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
	store    store.Store
	sessions map[string]*session
	runs     map[runKey]*run
	ledgers  ledgers
}

// follower reads one session's files.
type follower interface {
	// read brings the follower up to date with the files.
	read(o board.Observed)
	// describe adds to o what the last read found. It does no I/O.
	describe(o *board.Observed)
	// watch adds the paths whose changes should show at once.
	watch(paths map[string]bool)
}

type session struct {
	follower
	record  *board.Record
	alive   bool
	watched map[string]bool
}

// runKey tells the launches of one run apart: a resume starts afresh.
type runKey struct{ run, task string }

// New returns an indexer that keeps summaries of ended runs in s.
func New(s store.Store) *Indexer {
	return &Indexer{store: s, ledgers: ledgers{store: s, marks: store.Folder[store.Mark]{Dir: s.Dir(store.Active)}}}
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
		select {
		case <-ctx.Done():
			return
		case facts = <-in:
		case e := <-watcher.Events:
			time.Sleep(time.Until(quietUntil))
			changed, facts.Check = watcher.Drain(e), false
			quietUntil = time.Now().Add(debounce)
		}
		indexed := x.index(facts, changed)
		for paths := x.watched(); watcher.Set(paths); paths = x.watched() {
			indexed = x.index(facts, paths)
		}
		select {
		case out <- indexed:
		case <-ctx.Done():
			return
		}
	}
}

// Index returns facts with the summaries added.
func (x *Indexer) Index(facts board.Facts) board.Facts { return x.index(facts, nil) }

func (x *Indexer) index(facts board.Facts, changed map[string]bool) board.Facts {
	all := make([]board.Observed, len(facts.Sessions))
	sessions := make(map[string]*session, len(all))
	stirred := map[string]bool{}
	for i, o := range facts.Sessions {
		s := x.sessions[o.ID]
		if s == nil {
			s = &session{follower: newFollower(o.Provider)}
		}
		if facts.Check || s.record != o.Record || s.alive != o.Alive || touches(changed, s.watched) {
			s.read(o)
			s.record, s.alive, s.watched = o.Record, o.Alive, map[string]bool{}
			if o.Alive {
				s.watch(s.watched)
			}
			stirred[o.ID] = true
		}
		s.describe(&o)
		all[i], sessions[o.ID] = o, s
	}
	x.sessions = sessions
	x.indexRuns(all, func(o *board.Observed, r *run) bool { return stirred[o.ID] || r.touchedBy(changed) }, facts.Check)
	facts.Sessions = all
	x.ledgers.attach(&facts, changed)
	return facts
}

func newFollower(provider board.Provider) follower {
	switch provider {
	case board.Claude:
		return &claudeSession{}
	case board.Codex:
		return &codexSession{}
	}
	return hooksOnly{}
}

// hooksOnly follows nothing, for a provider whose events say it all.
type hooksOnly struct{}

func (hooksOnly) read(board.Observed)      {}
func (hooksOnly) describe(*board.Observed) {}
func (hooksOnly) watch(map[string]bool)    {}

// indexRuns puts each run under the session that launched it last.
func (x *Indexer) indexRuns(all []board.Observed, stale func(*board.Observed, *run) bool, check bool) {
	type claim struct {
		session string
		at      time.Time
	}
	owners := map[string]claim{}
	for _, o := range all {
		for _, l := range o.Launches {
			if other, taken := owners[l.RunID]; !taken || l.At.After(other.at) {
				owners[l.RunID] = claim{o.ID, l.At}
			}
		}
	}
	runs := make(map[runKey]*run, len(owners))
	for i := range all {
		o := &all[i]
		for _, l := range o.Launches {
			if owners[l.RunID].session != o.ID {
				continue
			}
			key := runKey{l.RunID, l.TaskID}
			r, known := x.runs[key]
			if !known {
				r = openRun(x.store, l)
			}
			if !known || stale(o, r) {
				r.read(l, o, check)
			}
			runs[key], o.Runs = r, append(o.Runs, r.summary)
		}
	}
	x.runs = runs
}

func (x *Indexer) watched() map[string]bool {
	paths := map[string]bool{x.ledgers.marks.Dir: true}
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
