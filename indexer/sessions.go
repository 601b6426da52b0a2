package indexer

import (
	"slices"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// restingEvery is how often a check reads the files of a session at rest. Its hooks and watches still count at once.
const restingEvery = 4 * time.Second

// followed is what has been read for one session.
type followed struct {
	// follower is nil for a provider whose events say it all, and for an agent that is only starting.
	follower provider.Follower
	// counts means that its usage is wanted.
	counts    bool
	uncounted bool
	following provider.Following
	// record and alive are the session as it was given, and reread means that this pass read its files.
	record        *session.Record
	alive, reread bool
	readings      int
	// busyAt is when the session last changed or had work under way, as of readAt.
	readAt, busyAt time.Time

	runs      []*run
	summaries []join.Run
}

// readSessions amends the sessions in facts with what their own files say, and returns
// their state in the same order. reread means that some session came, went or may have changed.
func (x *Indexer) readSessions(facts join.Facts, changed changes) (sessions []*followed, reread bool) {
	x.behind = false
	x.uncounted = false
	sessions = make([]*followed, len(facts.Sessions))
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		s := x.sessions[o.ID]
		if s == nil {
			s = x.newSession(o.Record)
		}
		s.read(o, changed, facts.Check)
		if !s.following.Behind && leavesNothing(o) {
			x.forgetDiscovered(o.ID)
		}
		x.behind = x.behind || s.following.Behind
		x.uncounted = x.uncounted || s.uncounted
		reread = reread || s.reread
		sessions[i] = s
	}
	if !reread && len(sessions) == len(x.sessions) {
		return sessions, false
	}
	x.sessions = make(map[string]*followed, len(sessions))
	for i, s := range sessions {
		x.sessions[facts.Sessions[i].ID] = s
	}
	return sessions, true
}

func (x *Indexer) newSession(r *session.Record) *followed {
	s := &followed{counts: !x.Brief}
	if newFollower := x.providers.Get(r.Provider).NewFollower; newFollower != nil && r.Stage == "" {
		s.follower = newFollower(x.store)
	}
	return s
}

func (s *followed) read(o *join.Observed, changed changes, check bool) {
	stirred := s.following.Behind || s.uncounted || s.record != o.Record || s.alive != o.Alive || changed.touch(s.following.Watch)
	s.reread = stirred || check && (!disk.Settled(s.busyAt) || time.Since(s.readAt) >= restingEvery)
	s.record = o.Record
	s.alive = o.Alive
	if s.follower != nil {
		s.follow(o)
	}
	if s.reread {
		s.readings++
		s.readAt = time.Now()
		if stirred || s.hasWork(o) {
			s.busyAt = s.readAt
		}
	}
	o.Readings = s.readings
}

func (s *followed) follow(o *join.Observed) {
	if s.reread {
		s.following = s.follower.Refresh(*o)
		s.uncounted = s.counts && s.follower.Count()
	}
	if !o.Alive {
		s.following.Watch = nil
	}
	s.follower.Describe(o)
}

// hasWork reports whether anything of a session's is under way, whose end its files may be the first to tell.
func (s *followed) hasWork(o *join.Observed) bool {
	leadIsBusy := o.Turn == session.Working || len(o.Requests) > 0 || o.Status != nil && o.Status.State.Live()
	return leadIsBusy ||
		slices.ContainsFunc(o.Subagents, func(a session.Subagent) bool { return a.State.Live() }) ||
		slices.ContainsFunc(s.summaries, func(r join.Run) bool { return !r.Ended })
}

// leavesNothing reports whether a session that was found without hooks has exited, and has no outcome or run left to show.
func leavesNothing(o *join.Observed) bool {
	return !o.Hooked && !o.Alive && !o.MayLeaveOutcome() && (len(o.Launches) == 0 || time.Since(o.UpdatedAt) > 2*session.Linger)
}

// discovery is one provider's, with what it last found.
type discovery struct {
	provider.Discovery
	found []join.Observed
}

// isOvertaken reports whether hooks have since reported one of the sessions that were found.
func (d *discovery) isOvertaken(hooked []join.Observed) bool {
	for i := range d.found {
		for j := range hooked {
			if d.found[i].ID == hooked[j].ID {
				return true
			}
		}
	}
	return false
}

func discoveries(s store.Store, providers provider.Set) []*discovery {
	var all []*discovery
	for _, p := range providers {
		if newDiscovery := p.NewDiscovery; newDiscovery != nil {
			all = append(all, &discovery{Discovery: newDiscovery(s, providers)})
		}
	}
	return all
}

// withDiscovered returns a copy of the sessions in facts, and after them those that no hook has reported.
func (x *Indexer) withDiscovered(facts join.Facts, changed changes) []join.Observed {
	all := slices.Clone(facts.Sessions)
	if x.HooksOnly {
		return all
	}
	for _, d := range x.discoveries {
		if facts.Check || changed[d.Dir()] || d.isOvertaken(facts.Sessions) {
			d.found = d.Refresh(facts.Sessions, changed[d.Dir()])
		}
		all = append(all, d.found...)
	}
	return all
}

func (x *Indexer) forgetDiscovered(id string) {
	for _, d := range x.discoveries {
		d.Forget(id)
	}
}
