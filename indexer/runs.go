package indexer

import (
	"slices"
	"time"

	"muster/internal/board"
)

// runKey tells the launches of one run apart: a resume starts afresh.
type runKey struct{ run, task string }

// owner is a session as its runs need it.
type owner struct {
	*board.Record
	alive bool
}

// assignRuns gives each session the runs that it launched last.
func (x *Indexer) assignRuns(observed []board.Observed, sessions []*session) {
	owners := latestLaunchers(observed)
	known := x.runs
	x.runs = make(map[runKey]*run, len(owners))
	for i, s := range sessions {
		o := &observed[i]
		before := s.runs
		s.runs = nil
		for _, l := range o.Launches {
			if owners[l.RunID] != o.ID || x.Brief && l.Over {
				continue
			}
			key := runKey{l.RunID, l.TaskID}
			r := known[key]
			if r == nil {
				r = openRun(x.store, l)
			}
			r.launch = l
			r.brief = x.Brief
			r.owner = owner{o.Record, o.Alive && !o.OnlyViews(time.Now())}
			x.runs[key] = r
			s.runs = append(s.runs, r)
		}
		s.reread = s.reread || !slices.Equal(before, s.runs)
	}
}

// latestLaunchers returns, by run id, the session that launched each run last. Two processes
// can share a transcript, and then the first claim stands, which is a hook's if any is.
func latestLaunchers(observed []board.Observed) map[string]string {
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
func (s *session) readRuns(changed changes, check bool) (rewatch bool) {
	anyRead := s.reread
	for _, r := range s.runs {
		if !s.reread && !r.touchedBy(changed) {
			continue
		}
		watched := r.watched()
		inode := r.journal.tail.Stamp.Inode
		r.read(check)
		anyRead = true
		rewatch = rewatch || r.watched() != watched || r.journal.tail.Stamp.Inode != inode
	}
	if anyRead {
		// The last slice is in a report that others are still reading.
		s.summaries = make([]board.Run, len(s.runs))
		for i, r := range s.runs {
			s.summaries[i] = r.summary
		}
	}
	return rewatch
}
