package claude

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// discovery finds the sessions that no hook has reported: each live one has a
// session file named for its pid. Those that had runs are remembered past their exit.
type discovery struct {
	store     store.Store
	providers provider.Set
	home      string
	stamp     disk.Stamp
	// rejected are the session files, by name, that gave no session as they then were.
	rejected map[string]disk.Stamp
	found    map[string]*join.Observed
}

// NewDiscovery implements Spec.NewDiscovery.
func (p Provider) NewDiscovery(s store.Store, providers provider.Set) provider.Discovery {
	return &discovery{store: s, providers: providers, home: p.Home().Dir()}
}

func (d *discovery) Dir() string { return filepath.Join(d.home, "sessions") }

func (d *discovery) Forget(id string) { delete(d.found, id) }

func (d *discovery) Refresh(hooked []join.Observed, changed bool) []join.Observed {
	known := make(map[string]bool, len(hooked))
	for i := range hooked {
		known[hooked[i].ID] = true
	}
	if d.found == nil {
		d.recallExited(known)
	}
	if d.stamp.Changed(d.Dir()) || changed || !disk.Settled(d.stamp.Time()) {
		d.scan(known)
	}
	maps.DeleteFunc(d.found, func(id string, _ *join.Observed) bool { return known[id] })
	var sessions []join.Observed
	for _, id := range slices.Sorted(maps.Keys(d.found)) {
		o := d.found[id]
		o.Alive = o.Alive && proc.StillAlive(o.Process)
		sessions = append(sessions, *o)
	}
	return sessions
}

func (d *discovery) recallExited(known map[string]bool) {
	d.found = map[string]*join.Observed{}
	for _, id := range store.Names(d.store.Dir(store.Observed)) {
		if known[id] {
			continue
		}
		o, err := store.Read[store.Observation](d.store.Path(store.Observed, id))
		if err == nil && proc.Elsewhere(o.Record.Machine) == "" && !proc.Alive(o.Record.Process) {
			d.found[id] = &join.Observed{Record: d.record(o.Record.Process)}
		}
	}
}

func (d *discovery) scan(known map[string]bool) {
	rejected := map[string]disk.Stamp{}
	for _, name := range store.Names(d.Dir()) {
		pid, _ := strconv.Atoi(name)
		info, alive := proc.Lookup(pid)
		id := session.IDOf(Name, info.Process)
		if !alive || known[id] || d.found[id] != nil {
			continue
		}
		stamp := disk.Stat(SessionFilePath(d.home, pid))
		if stamp == d.rejected[name] || !d.isSession(info.Process) {
			rejected[name] = stamp
			continue
		}
		d.found[id] = &join.Observed{Record: d.record(info.Process), Alive: true, Ancestors: d.providers.Ancestors(info.Process)}
	}
	d.rejected = rejected
}

// isSession is false for a delegated child, whose supervisor reports on it.
func (d *discovery) isSession(p proc.Process) bool {
	_, err := readSessionFile(d.home, p)
	return err == nil && d.providers.TaskOf(p.PID) == ""
}

func (d *discovery) record(p proc.Process) *session.Record {
	origin := session.Origin{Provider: Name, Process: p, Machine: proc.Here(), Home: d.home}
	return &session.Record{ID: session.IDOf(Name, p), Origin: origin}
}
