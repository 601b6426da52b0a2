package indexer

import (
	"reflect"
	"slices"
	"time"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// runKey tells the launches of one run apart: a resume starts afresh.
type runKey struct{ run, task string }

// run is one launch of a run, with its summary.
type run struct {
	store    store.Store
	provider *provider.Spec
	query    detector.Query
	// follower is nil while the summary is the cached one.
	follower detector.Follower
	cached   *cachedRun
	summary  join.Run
	watch    []string
	// renamed is renamedFrom under the name of the launch that it resumes.
	renamed, renamedFrom *board.Group
}

// cachedRun is the summary of a run that has ended, and whose files have settled.
type cachedRun struct {
	Group *board.Group `json:"workflow"`
	// Final is as in detector.Reading. Without it, Stamps tells when the run's files change.
	Final  bool         `json:"final"`
	Stamps []disk.Stamp `json:"stamps,omitempty"`
}

func (x *Indexer) openRun(p *provider.Spec, l session.Launch) *run {
	r := &run{store: x.store, provider: p, query: detector.Query{Launch: l}}
	cached, err := store.Read[cachedRun](r.cachePath())
	if err == nil && cached.Group != nil && cached.Group.Revision == l.TaskID && !slices.Contains(cached.Group.Agents, nil) {
		r.cached = cached
		r.summary = join.Run{Group: cached.Group, Ended: true}
	}
	return r
}

func (r *run) cachePath() string {
	return r.store.Path(store.Runs, store.Key(board.RunGroupID(r.provider.Name, r.query.Launch.RunID)))
}

// refresh brings the summary up to date, and reports whether the run needs other watches.
func (r *run) refresh(check bool) (rewatch bool) {
	if r.cached != nil && r.cached.Final {
		return false
	}
	// The stamps come first, so that a change during the reading is seen the next time.
	var stamps []disk.Stamp
	if r.query.Abandoned() {
		for _, path := range r.provider.Runs.RunFiles(r.query.Launch, r.query.Owner) {
			stamps = append(stamps, disk.Stat(path))
		}
		if r.cached != nil && slices.Equal(r.cached.Stamps, stamps) {
			return false
		}
	}
	r.cached = nil
	if r.follower == nil {
		r.follower = r.provider.Runs.FollowRun()
	}
	r.query.Check = check
	reading := r.follower.Read(r.query)
	r.summary = join.Run{Group: keepUnchanged(r.summary.Group, reading.Group), Ended: reading.Ended}
	if reading.Settled {
		r.cached = &cachedRun{Group: r.summary.Group, Final: reading.Final, Stamps: stamps}
		r.follower = nil
		_ = store.Write(r.store, r.cachePath(), r.cached) // Without it the next start is only slower.
	}
	rewatch = reading.Replaced || !slices.Equal(r.watch, reading.Watch)
	r.watch = reading.Watch
	return rewatch
}

// keepUnchanged gives a group, and each agent in it, its last pointer unless it has changed, so that it is not drawn again.
func keepUnchanged(last, group *board.Group) *board.Group {
	if last == nil {
		return group
	}
	for i := range min(len(last.Agents), len(group.Agents)) {
		if last.Agents[i] != group.Agents[i] && reflect.DeepEqual(last.Agents[i], group.Agents[i]) {
			group.Agents[i] = last.Agents[i]
		}
	}
	if !slices.Equal(last.Agents, group.Agents) {
		return group
	}
	group.Agents = last.Agents
	if reflect.DeepEqual(last, group) {
		return last
	}
	return group
}

// assignRuns gives each session the runs that it launched last.
func (x *Indexer) assignRuns(observed []join.Observed, sessions []*followed) {
	owners := latestLaunchers(observed)
	known := x.runs
	x.runs = make(map[runKey]*run, len(owners))
	for i, s := range sessions {
		o := &observed[i]
		p := x.providers.Get(o.Provider)
		before := s.runs
		s.runs = nil
		for _, l := range o.Launches {
			// A run without files is no other session's, whatever its id.
			inEvents := l.Dir == "" && l.Report != nil
			if p.Runs == nil || owners[l.RunID] != o.ID && !inEvents || x.Brief && l.Over {
				continue
			}
			key := runKey{l.RunID, l.TaskID}
			r := known[key]
			if r == nil {
				r = x.openRun(p, l)
			}
			r.query = detector.Query{Launch: l, Owner: o.Record, OwnerAlive: o.Alive && !o.Vacated, Brief: x.Brief}
			x.runs[key] = r
			s.runs = append(s.runs, r)
		}
		s.reread = s.reread || !slices.Equal(before, s.runs)
	}
}

// latestLaunchers returns, by run id, the session that launched each run last. Two processes
// can share a transcript, and then the first claim stands, which is a hook's if any is.
func latestLaunchers(observed []join.Observed) map[string]string {
	type claim struct {
		task string
		at   time.Time
	}
	claims := map[string]claim{}
	owners := map[string]string{}
	for i := range observed {
		for _, l := range observed[i].Launches {
			earlier, taken := claims[l.RunID]
			if !taken || earlier.task != l.TaskID && l.At.After(earlier.at) {
				claims[l.RunID] = claim{l.TaskID, l.At}
				owners[l.RunID] = observed[i].ID
			}
		}
	}
	return owners
}

// readRuns reads those of the session's runs that may have changed, and reports whether one needs another watch.
func (s *followed) readRuns(changed changes, check bool) (rewatch bool) {
	anyRead := s.reread
	for _, r := range s.runs {
		if !s.reread && !changed.touch(r.watch) {
			continue
		}
		rewatch = r.refresh(check) || rewatch
		anyRead = true
	}
	if anyRead {
		// The last slice is in a report that others are still reading.
		s.summaries = make([]join.Run, len(s.runs))
		for i, r := range s.runs {
			s.summaries[i] = r.summary
		}
	}
	return rewatch
}

// joinResumes leaves one group of a run that was resumed under a new id: the latest launch, with the name of the first.
func (x *Indexer) joinResumes(observed []join.Observed) {
	if !x.hasResumes() {
		return
	}
	launches := map[string][]*run{}
	for _, r := range x.runs {
		launches[r.summary.ID] = append(launches[r.summary.ID], r)
	}
	shown := map[*board.Group]*board.Group{}
	for _, all := range launches {
		slices.SortFunc(all, func(a, b *run) int { return a.query.Launch.At.Compare(b.query.Launch.At) })
		latest := all[len(all)-1]
		shown[latest.summary.Group] = latest.named(all[0].summary.Name)
	}
	for i := range observed {
		var runs []join.Run
		for _, r := range observed[i].Runs {
			if group := shown[r.Group]; group != nil {
				runs = append(runs, join.Run{Group: group, Ended: r.Ended})
			}
		}
		observed[i].Runs = runs
	}
}

// hasResumes reports whether some run has been resumed under a new id.
func (x *Indexer) hasResumes() bool {
	for _, r := range x.runs {
		if r.summary.Group != nil && r.summary.RunID != r.query.Launch.RunID {
			return true
		}
	}
	return false
}

// named returns the run's group under a name. It is the same pointer for as long as neither changes.
func (r *run) named(name string) *board.Group {
	if r.summary.Name == name {
		return r.summary.Group
	}
	if r.renamedFrom != r.summary.Group || r.renamed.Name != name {
		r.renamedFrom = r.summary.Group
		r.renamed = new(*r.summary.Group)
		r.renamed.Name = name
	}
	return r.renamed
}
