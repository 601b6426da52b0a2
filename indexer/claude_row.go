package indexer

import (
	"cmp"
	"strconv"
	"time"

	"muster/internal/board"
)

// row is one agent() call of a workflow script, through all its attempts.
type row struct {
	id           string
	number       int
	label, phase string
	state        board.State
	result       string
	attempts     []*ClaudeAgent
	final        *progressRow
	// restarted means that the latest attempt kept the id of the one before, as on a resume.
	restarted bool
	// endedAt is when the line or record that closed the row was written.
	endedAt time.Time
	// agent is the row as last reported, or nil if it has changed since.
	agent *board.Agent
}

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

// describe builds the row's summary. open is what an agent that never closed
// amounts to: Working while the run lasts.
func (r *row) describe(l board.Launch, open board.State) *board.Agent {
	var last ClaudeAgent
	a := &board.Agent{ID: r.id, Provider: claude, State: r.state, Thread: board.Text(r.thread())}
	for i, attempt := range r.attempts {
		last = *attempt
		// A resume counts attempts afresh.
		if i == len(r.attempts)-1 || !l.Resumed || !attempt.before(l) {
			a.Attempt++
			a.Tokens += attempt.Tokens
			a.StartedAt = cmp.Or(a.StartedAt, attempt.StartedAt)
		}
	}
	a.Label = cmp.Or(r.label, last.Label, board.Gist(last.task), "agent "+strconv.Itoa(r.number))
	a.Phase, a.Model, a.Preview = cmp.Or(r.phase, last.phase), last.Model, cmp.Or(r.result, last.Preview)
	a.Attempt, a.UpdatedAt = max(a.Attempt, 1), last.UpdatedAt
	if a.State == board.Working && l.Resumed && last.before(l) {
		// How the earlier launch left this agent is no news of it now.
		if last.End == board.Stopped && !r.restarted && open == board.Working {
			a.State = board.Queued
		}
		a.StartedAt, a.UpdatedAt, last.End = l.At, l.At, ""
	}
	if r.final != nil {
		r.final.overrule(a)
	}
	switch {
	case last.End == board.Failed && (r.final == nil || !r.final.Skipped):
		a.State, a.Preview = board.Failed, last.Preview
	case a.State == board.Failed && last.End == board.Stopped && r.final == nil:
		// The journal calls an agent that the user skipped failed.
		a.State = board.Stopped
	case a.State == board.Working:
		a.State = open
	}
	return a
}

func (a *ClaudeAgent) before(l board.Launch) bool {
	return !a.UpdatedAt.IsZero() && a.UpdatedAt.Before(l.At)
}

// overrule applies the final record, which knows best except about the work
// that a resume took from its cache.
func (p *progressRow) overrule(a *board.Agent) {
	const longest = 365 * 24 * time.Hour
	a.Label, a.Phase = cmp.Or(p.label(), a.Label), cmp.Or(board.Text(p.Phase), a.Phase)
	a.Model, a.Preview = cmp.Or(board.Text(p.Model), a.Model), cmp.Or(p.preview(), a.Preview)
	a.State = cmp.Or(p.state(), a.State, board.Unknown)
	a.Attempt, a.Tokens = cmp.Or(p.Attempt, a.Attempt), cmp.Or(p.Tokens, a.Tokens)
	if p.Cached || p.Started.IsZero() {
		return
	}
	a.StartedAt, a.UpdatedAt = p.Started.Time, cmp.Or(p.Progressed.Time, a.UpdatedAt)
	if p.Millis > 0 && p.Millis < longest.Milliseconds() {
		a.UpdatedAt = a.StartedAt.Add(time.Duration(p.Millis) * time.Millisecond)
	}
}
