package join

import (
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

// keepOutcome gives an exited session its pane back, for as long as that holds a death or a result that nobody has seen.
func (f Facts) keepOutcome(o *Observed, s *board.Session, now time.Time) {
	if o.GoneAt.IsZero() || o.Nested || o.Resumed || o.userQuit() || f.dismissed(s.OutcomeDismissal()) {
		return
	}
	outcome, at := o.Turn, o.TurnAt
	died := o.wasAtWork()
	if died {
		outcome, at = session.Failed, o.GoneAt
	}
	unseen := (outcome == session.Done || outcome == session.Failed) && at.After(f.Visits[o.Pane].At)
	if !unseen || now.Sub(at) > session.Linger || f.superseded(o) {
		return
	}
	s.Outcome = outcome
	s.Since = at
	s.Pane, s.Server = o.Pane.ID, o.Pane.Server
	s.Preview = o.Preview
	if died {
		s.Note = board.NoteDied
	}
}

// userQuit also takes the word of a terminal program that gives no reason for closing.
func (o *Observed) userQuit() bool { return o.Ended && (o.Quit || o.Terminal) }

// wasAtWork reports whether the lead, or anything that ran in its process, had yet to end.
func (o *Observed) wasAtWork() bool {
	cutOff := func(run Run) bool { return run.State == session.Stopped && o.HasYetToHearOf(run) }
	// A subagent without a label may be a run's, whose end no hook need tell.
	works := func(s session.Subagent) bool { return s.Label != "" && s.State.Live() }
	return o.Turn == session.Working || slices.ContainsFunc(o.Runs, cutOff) || !o.Interrupted && slices.ContainsFunc(o.Subagents, works)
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
