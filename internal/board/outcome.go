package board

import (
	"slices"
	"time"
)

// NoteDied is the note of an exited session whose process vanished while it worked.
const NoteDied = "died mid-turn"

// Died reports whether the session's process vanished while it worked, and the user has yet to see that.
func (s *Session) Died() bool { return s.Note == NoteDied }

// MayLeaveOutcome reports whether a session would, if it has exited, leave something for the user to see.
func (r *Record) MayLeaveOutcome() bool {
	quit := r.Ended && r.Quit
	return !quit && (r.Turn != Idle || len(r.Launches) > 0) && time.Since(r.UpdatedAt) < Linger
}

// keepOutcome gives an exited session its pane back, for as long as that holds a death or a result that nobody has seen.
func (f Facts) keepOutcome(o *Observed, s *Session, now time.Time) {
	if o.GoneAt.IsZero() || o.Nested || o.userQuit() || f.dismissed(s.outcomeDismissal()) {
		return
	}
	outcome, at := o.Turn, o.TurnAt
	died := o.wasAtWork()
	if died {
		outcome, at = Failed, o.GoneAt
	}
	unseen := (outcome == Done || outcome == Failed) && at.After(f.Visits[o.Pane].At)
	if !unseen || now.Sub(at) > Linger || f.superseded(o) {
		return
	}
	s.Outcome = outcome
	s.Since = at
	s.Pane, s.Server = o.Pane.ID, o.Pane.Server
	s.Preview = o.Preview
	if died {
		s.Note = NoteDied
	}
}

// userQuit also takes the word of a terminal program that gives no reason for closing.
func (o *Observed) userQuit() bool { return o.Ended && (o.Quit || o.Terminal) }

// wasAtWork reports whether the lead, or anything that ran in its process, had yet to end.
func (o *Observed) wasAtWork() bool {
	cutOff := func(run Run) bool { return run.State == Stopped && o.hasYetToHearOf(run) }
	// A subagent without a label may be a run's, whose end no hook need tell.
	works := func(s Subagent) bool { return s.Label != "" && s.State.Live() }
	return o.Turn == Working || slices.ContainsFunc(o.Runs, cutOff) || !o.Interrupted && slices.ContainsFunc(o.Subagents, works)
}

// superseded reports whether a later agent has taken the pane of an exited one, or has resumed its conversation.
func (f Facts) superseded(o *Observed) bool {
	for i := range f.Sessions {
		other := &f.Sessions[i]
		later := other.StartedAt.After(o.StartedAt) || other.PromptAt.After(o.UpdatedAt)
		resumed := o.Thread != "" && other.Thread == o.Thread && other.Provider == o.Provider
		if later && other.ID != o.ID && !other.Nested && (other.Pane == o.Pane || resumed) {
			return true
		}
	}
	return false
}

// outcomeDismissal hides the outcome of an exited session, unless the session is heard from again.
func (s *Session) outcomeDismissal() Dismissal {
	d := s.dismissal()
	d.Session = s.ID
	return d
}
