package claude

import (
	"cmp"
	"strconv"
	"time"

	format "muster/detector/claude"
	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// row is one agent() call of a workflow script, through all its attempts.
type row struct {
	id           string
	number       int
	label, phase string
	state        session.State
	result       string
	attempts     []*agentFiles
	// final is its entry in the run's record, once there is one.
	final *format.RecordEntry
	// restarted means that the latest attempt kept the id of the one before, as on a resume.
	restarted bool
	// endedAt is when the line or record that closed the row was written.
	endedAt time.Time
	// agent is the row as last reported, or nil if it has changed since.
	agent *board.Agent
}

// thread returns the id of the latest attempt.
func (r *row) thread() string {
	if len(r.attempts) == 0 {
		return ""
	}
	return r.attempts[len(r.attempts)-1].ID
}

func (r *row) read(dirs []string) {
	for _, a := range r.attempts {
		if a.Read(dirs, r.label == "") {
			r.agent = nil
		}
	}
}

func (r *row) count() {
	for _, a := range r.attempts {
		if a.Count() {
			r.agent = nil
		}
	}
}

// describe builds the row's summary. open is what an agent that never closed
// amounts to: Working while the run lasts.
func (r *row) describe(l session.Launch, open session.State) *board.Agent {
	var last agentFiles
	a := &board.Agent{ID: r.id, Provider: Name, State: r.state, Thread: text.Line(r.thread())}
	for i, attempt := range r.attempts {
		last = *attempt
		a.Usage = a.Usage.Plus(attempt.Usage)
		// A resume counts attempts afresh.
		if i == len(r.attempts)-1 || !l.Resumed || !attempt.predates(l) {
			a.Attempt++
			a.Tokens += attempt.Tokens
			a.StartedAt = cmp.Or(a.StartedAt, attempt.StartedAt)
		}
	}
	a.Label = cmp.Or(r.label, last.Label, text.Gist(last.task), "agent "+strconv.Itoa(r.number))
	a.Phase = cmp.Or(r.phase, last.phase)
	a.Model = last.Model
	a.Context = last.Context
	a.Preview = cmp.Or(r.result, last.Preview)
	a.Attempt = max(a.Attempt, 1)
	a.UpdatedAt = last.UpdatedAt
	if a.State == session.Working && l.Resumed && last.predates(l) {
		// How the earlier launch left this agent is no news of it now.
		if last.End == session.Stopped && !r.restarted && open == session.Working {
			a.State = session.Queued
		}
		a.StartedAt = l.At
		a.UpdatedAt = l.At
		last.End = ""
		last.Pause = session.Pause{}
	}
	if r.final != nil {
		r.final.Correct(a)
	}
	limited := !last.Pause.IsZero()
	switch {
	case limited && a.State == session.Working && open == session.Working:
		// The run waits for the reset. Were it to give the agent up, the journal would say so.
		a.Pause = last.Pause
		a.Preview = last.Pause.Preview()
	case r.state == session.Failed && a.State == session.Done:
		// The record calls an agent done that never met its schema, though the script got nothing from it.
		a.State = session.Failed
	case last.End == session.Failed && !limited && (r.final == nil || !r.final.Skipped):
		a.State = session.Failed
		a.Preview = last.Preview
	case a.State == session.Failed && last.End == session.Stopped && r.final == nil:
		// The journal calls an agent that the user skipped failed.
		a.State = session.Stopped
	case a.State == session.Working:
		a.State = open
	}
	return a
}

func (a *agentFiles) predates(l session.Launch) bool {
	return !a.UpdatedAt.IsZero() && a.UpdatedAt.Before(l.At)
}
