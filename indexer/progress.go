package indexer

import (
	"slices"

	"muster/internal/board"
)

// readProgress reads the runs that have changed, if nothing else has. enough is false if a whole report is needed.
func (x *Indexer) readProgress(changed changes) (news []board.Progress, enough bool) {
	if x.behind || x.uncounted || x.reachBeyondRuns(changed) {
		return nil, false
	}
	for id, s := range x.sessions {
		if !slices.ContainsFunc(s.runs, func(r runFollower) bool { return r.touchedBy(changed) }) {
			continue
		}
		before := s.summaries
		s.reread = false
		x.rewatch = s.readRuns(changed, false) || x.rewatch
		// Most events are from the agents' transcripts, which wait for the next check.
		if !slices.Equal(before, s.summaries) {
			news = append(news, board.Progress{Session: id, Runs: s.summaries})
		}
	}
	return news, !x.rewatch && !x.hasResumes()
}

// reachBeyondRuns reports whether changes concern a session's own files, the list of sessions, or delegated work.
func (x *Indexer) reachBeyondRuns(changed changes) bool {
	for _, d := range x.discoveries {
		if changed[d.Dir()] {
			return true
		}
	}
	for _, s := range x.sessions {
		if changed.touch(s.following.Watch) {
			return true
		}
	}
	return changed[x.ledgers.marks.Dir]
}
