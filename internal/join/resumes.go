package join

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

// startPatience is how long an agent may take to begin its first turn. One that has no hooks never says so.
const startPatience = 30 * time.Second

// WithResumes makes one session of a conversation that was resumed: the later one takes the work of the earlier.
func (f Facts) WithResumes() Facts {
	if !slices.ContainsFunc(f.Sessions, func(o Observed) bool { return !o.Alive }) {
		return f
	}
	f = f.Clone()
	holders := map[string][]*Observed{}
	for i := range f.Sessions {
		for _, thread := range f.Sessions[i].Threads {
			if !f.Sessions[i].Nested {
				holders[thread] = append(holders[thread], &f.Sessions[i])
			}
		}
	}
	for i := range f.Sessions {
		earlier := &f.Sessions[i]
		var latest *Observed
		for _, other := range holders[earlier.Thread] {
			if !earlier.Alive && other.tookUp(earlier) && (latest == nil || other.tookUp(latest) && !latest.Alive) {
				latest = other
			}
		}
		if latest != nil {
			latest.inherit(earlier)
		}
	}
	return f
}

func (o *Observed) tookUp(earlier *Observed) bool {
	return o.TookUp(earlier.Record) || o.Alive && o.Thread == earlier.Thread && o.Provider == earlier.Provider
}

func (o *Observed) inherit(earlier *Observed) {
	isKnown := func(run Run) bool { return slices.ContainsFunc(o.Runs, func(own Run) bool { return own.ID == run.ID }) }
	o.Runs = slices.Concat(slices.DeleteFunc(slices.Clone(earlier.Runs), isKnown), o.Runs)
	o.Groups = slices.Concat(earlier.Groups, o.Groups)
	o.Tasks = slices.Concat(earlier.Tasks, o.Tasks)
	if o.Thread == earlier.Thread && o.Usage == (session.Usage{}) {
		o.Figures.Usage = cmp.Or(o.Figures.Usage, earlier.Figures.Usage, earlier.Usage)
	}
	earlier.Resumed = true
	earlier.Runs, earlier.Delegated = nil, Delegated{}
}

// keepResumable keeps the row of a session that was cut off.
func (f Facts) keepResumable(o *Observed, s *board.Session, now time.Time) {
	stays := o.CutOff && !o.Resumed && !o.Nested && o.HasConversation() && now.Sub(o.UpdatedAt) < session.ResumableFor
	if !stays || f.dismissed(s.OutcomeDismissal()) {
		return
	}
	s.Resumable = true
	s.Note = cmp.Or(s.Note, board.NoteCutOff)
}

// describeStart says how far muster has come with an agent that has no session yet.
func describeStart(o *Observed, s *board.Session, now time.Time) {
	switch {
	case s.State != session.Queued:
	case o.Stage == session.Starting && now.Sub(o.UpdatedAt) > startPatience:
		s.State = session.Idle
	default:
		s.Note = string(o.Stage)
	}
}
