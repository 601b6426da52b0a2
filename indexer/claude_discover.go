package indexer

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/store"
)

// discovery finds the Claude sessions that no hook has reported: each live one
// has a session file named for its pid. Those that ran workflows are remembered
// past their exit.
type discovery struct {
	store store.Store
	home  string
	stamp disk.Stamp
	// pids are the session files that have been judged.
	pids  map[string]disk.Stamp
	found map[string]*board.Observed
}

func newDiscovery(s store.Store) discovery { return discovery{store: s, home: homes.Of(board.Claude)} }

func (d *discovery) dir() string { return filepath.Join(d.home, "sessions") }

// add returns the hooked sessions and the others.
func (d *discovery) add(hooked []board.Observed, check bool, changed map[string]bool) []board.Observed {
	known := make(map[string]bool, len(hooked))
	for _, o := range hooked {
		known[o.ID] = true
	}
	if d.found == nil {
		d.recall(known)
	}
	if stirred := touches(changed, map[string]bool{d.dir(): true}); stirred || check {
		if d.stamp.Changed(d.dir()) || stirred || !settled(d.stamp.Time()) {
			d.scan(known)
		}
		for _, o := range d.found {
			o.Alive = o.Alive && proc.StillAlive(o.Process)
		}
	}
	all := slices.Clone(hooked)
	for _, id := range slices.Sorted(maps.Keys(d.found)) {
		if known[id] {
			delete(d.found, id)
		} else {
			all = append(all, *d.found[id])
		}
	}
	return all
}

// forget drops an exited session that has nothing left on the board.
func (d *discovery) forget(id string) { delete(d.found, id) }

func (d *discovery) recall(known map[string]bool) {
	d.found = map[string]*board.Observed{}
	for _, id := range store.Names(d.store.Dir(store.Observed)) {
		if known[id] {
			continue
		}
		o, err := store.Read[store.Observation](d.store.Path(store.Observed, id))
		if err == nil && proc.Elsewhere(o.Record.Machine) == "" && !proc.Alive(o.Record.Process) {
			d.found[id] = &board.Observed{Record: &board.Record{ID: id, Provider: board.Claude, Process: o.Record.Process, Home: d.home}}
		}
	}
}

func (d *discovery) scan(known map[string]bool) {
	judged := map[string]disk.Stamp{}
	for _, name := range store.Names(d.dir()) {
		pid, _ := strconv.Atoi(name)
		info, alive := proc.Lookup(pid)
		id := board.SessionID(board.Claude, info.Process)
		if !alive || known[id] || d.found[id] != nil {
			continue
		}
		if judged[name] = disk.Stat(homes.ClaudeSessionPath(d.home, pid)); judged[name] == d.pids[name] {
			continue
		}
		if _, err := homes.ClaudeSession(d.home, info.Process); err == nil && proc.Task(pid) == "" {
			d.found[id] = &board.Observed{
				Record: &board.Record{ID: id, Provider: board.Claude, Process: info.Process, Machine: proc.Machine(), Home: d.home},
				Alive:  true, Ancestors: proc.Ancestors(info.Process),
			}
		}
	}
	d.pids = judged
}
