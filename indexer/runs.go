package indexer

import (
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/session"
	"muster/internal/store"
)

// runKey tells the launches of one run apart: a resume starts afresh.
type runKey struct{ run, task string }

// owner is a session as its runs need it.
type owner struct {
	*session.Record
	alive bool
}

// runFollower follows one launch of a run, in its provider's format.
type runFollower interface {
	shared() *runState
	// refresh brings the summary up to date, and reports whether the run needs other watches.
	refresh(check bool) (rewatch bool)
	watches() []string
	touchedBy(changed changes) bool
}

// runState is what the followers of every format have.
type runState struct {
	// brief means that nobody asks for usage.
	brief   bool
	store   store.Store
	launch  session.Launch
	owner   owner
	summary join.Run
	// cached is set once the run has ended and its files have settled. All else is then let go.
	cached *cachedRun
	// renamed is renamedFrom under the name of the launch that it resumes.
	renamed, renamedFrom *board.Group
}

func (r *runState) shared() *runState { return r }

func runCachePath(s store.Store, provider session.Provider, l session.Launch) string {
	return s.Path(store.Runs, store.Key(board.RunGroupID(provider, l.RunID)))
}

// newRunFollower returns nil for a provider without a format of runs.
func (x *Indexer) newRunFollower(o *join.Observed, l session.Launch) runFollower {
	switch o.Provider {
	case claude:
		return openRun(x.store, l)
	case pi:
		return openPiRun(x.store, l)
	}
	return nil
}

// assignRuns gives each session the runs that it launched last.
func (x *Indexer) assignRuns(observed []join.Observed, sessions []*followed) {
	owners := latestLaunchers(observed)
	known := x.runs
	x.runs = make(map[runKey]runFollower, len(owners))
	for i, s := range sessions {
		o := &observed[i]
		before := s.runs
		s.runs = nil
		for _, l := range o.Launches {
			// A run without files is no other session's, whatever its id.
			inEvents := l.Dir == "" && l.Report != nil
			if owners[l.RunID] != o.ID && !inEvents || x.Brief && l.Over {
				continue
			}
			key := runKey{l.RunID, l.TaskID}
			r := known[key]
			if r == nil {
				r = x.newRunFollower(o, l)
			}
			if r == nil {
				continue
			}
			state := r.shared()
			state.launch = l
			state.brief = x.Brief
			state.owner = owner{o.Record, o.Alive && !o.OnlyViews(time.Now())}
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
		if !s.reread && !r.touchedBy(changed) {
			continue
		}
		rewatch = r.refresh(check) || rewatch
		anyRead = true
	}
	if anyRead {
		// The last slice is in a report that others are still reading.
		s.summaries = make([]join.Run, len(s.runs))
		for i, r := range s.runs {
			s.summaries[i] = r.shared().summary
		}
	}
	return rewatch
}
