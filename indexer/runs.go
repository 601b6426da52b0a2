package indexer

import (
	"time"

	"muster/internal/board"
)

// runKey tells the launches of one run apart: a resume starts afresh.
type runKey struct{ run, task string }

// owner is a session as its runs need it.
type owner struct {
	*board.Record
	alive bool
	runs  []*run
}

func (o *owner) summaries() []board.Run {
	all := make([]board.Run, len(o.runs))
	for i, r := range o.runs {
		all[i] = r.summary
	}
	return all
}

// indexRuns puts each run under the session that launched it last. Two processes
// can share a transcript, and then the first claim stands, which is a hook's if any is.
func (x *Indexer) indexRuns(all []board.Observed, stirred, changed map[string]bool, check bool) {
	type claim struct {
		session, task string
		at            time.Time
	}
	claims := make(map[string]claim, len(x.runs))
	for _, o := range all {
		for _, l := range o.Launches {
			if other, taken := claims[l.RunID]; !taken || other.task != l.TaskID && l.At.After(other.at) {
				claims[l.RunID] = claim{o.ID, l.TaskID, l.At}
			}
		}
	}
	runs := make(map[runKey]*run, len(claims))
	x.journals = map[string]*run{}
	for i := range all {
		o := &all[i]
		session := &owner{Record: o.Record, alive: o.Alive}
		for _, l := range o.Launches {
			if claims[l.RunID].session != o.ID || x.Brief && l.Over {
				continue
			}
			key := runKey{l.RunID, l.TaskID}
			r, known := x.runs[key]
			if !known {
				r = openRun(x.store, l)
			}
			if r.launch, r.owner = l, session; !known || stirred[o.ID] || r.touchedBy(changed) {
				r.read(check)
			}
			if r.journalFault == nil && r.watched() != "" {
				x.journals[r.watched()] = r
			}
			runs[key], session.runs = r, append(session.runs, r)
		}
		o.Runs = session.summaries()
	}
	x.runs = runs
}

// advance is the short way for the commonest change, a line added to a journal:
// its cost does not depend on what else is on the board. It reports false if
// anything else has happened.
func (x *Indexer) advance(changed map[string]bool) (board.Facts, bool) {
	advanced := map[string][]board.Run{}
	for path := range changed {
		r := x.journals[path]
		if r == nil {
			return board.Facts{}, false
		}
		inode := r.journal.tail.Stamp.Inode
		if r.read(false); r.watched() != path || r.journal.tail.Stamp.Inode != inode {
			return board.Facts{}, false
		}
		advanced[r.owner.ID] = r.owner.summaries()
	}
	return board.Facts{Advanced: advanced}, len(advanced) > 0
}
