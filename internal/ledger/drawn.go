package ledger

import (
	"cmp"
	"strconv"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// Drawn returns the group as the board draws it. ledger tells threads apart.
func (g *Group) Drawn(ledger string) *board.Group {
	drawn := &board.Group{
		ID: "delegated:" + ledger + ":" + text.Slug(g.ID), Source: board.SourceDelegated, RunID: text.Line(g.ID),
		Revision: strconv.Itoa(g.Seq),
		Name:     text.Line(cmp.Or(g.Name, g.ID)), Progress: text.Prose(cmp.Or(g.Held, g.Progress)), StartedAt: g.CreatedAt,
		UpdatedAt: g.UpdatedAt,
		Phases:    g.TitledPhases(), Active: g.Active(), Progresses: len(g.Progressing()) > 0, Tasks: g.TaskIDs(), Usage: g.Usage(),
	}
	drawn.WholeProgress = text.Lines(cmp.Or(g.Held, g.Progress))
	place := func(a *board.Agent, t *Task) {
		a.PhaseIndex = new(t.Workflow.Phase.Index)
		a.Phase = g.PhaseTitle(*a.PhaseIndex)
		drawn.Agents = append(drawn.Agents, a)
	}
	for i, row := range g.Rows {
		for n, t := range row.Attempts[:len(row.Attempts)-1] {
			if t.Status.Active() {
				a := t.Agent()
				a.Label = row.Label
				a.Attempt = n + 1
				a.Replaced = true
				place(a, t)
			}
		}
		place(row.agent(strconv.Itoa(i)), row.Task())
	}
	drawn.State = g.state(board.Count(drawn.Agents))
	drawn.Look = g.look(drawn.State)
	return drawn
}

// Unattended returns a drawn group as it stands while its parent is not open. A task's question is then the user's to answer.
func (g *Group) Unattended(drawn *board.Group) *board.Group {
	asker := g.asker()
	if asker == nil || g.Status != "" || drawn.State == session.Waiting {
		return drawn
	}
	asking := *drawn
	asking.State = session.Waiting
	asking.Look = ""
	asking.Progress = text.Line(asker.Label + " has a question")
	asking.WholeProgress = text.Lines(asker.Task().Question)
	return &asking
}

// look returns how a group at rest is drawn where its state would mislead, or "".
func (g *Group) look(state session.State) (look session.State) {
	if g.Status != "" || len(g.Active()) > 0 {
		return ""
	}
	var lastStop, lastDone time.Time
	lastPhase := 0
	for _, row := range g.Rows {
		t := row.Task()
		lastPhase = max(lastPhase, t.Workflow.Phase.Index)
		if t.Status == TaskCancelled {
			lastStop = session.Latest(lastStop, t.EndedAt)
		} else {
			lastDone = session.Latest(lastDone, t.EndedAt)
		}
	}
	if state == session.Stopped && lastDone.After(lastStop) {
		// The work has gone on without what was cancelled.
		look = session.Done
	}
	if cmp.Or(look, state) == session.Done && len(g.Phases) > 0 && g.Phases[len(g.Phases)-1].Index > lastPhase {
		return session.Idle
	}
	return look
}

func (g *Group) state(rows board.Tally) session.State {
	switch status := g.Standing(); {
	case g.Status == GroupWaiting, g.Held != "":
		// The question stands, whatever still runs.
		return session.Waiting
	case status == GroupRunning:
		return session.Working
	case status == GroupWaiting:
		// A task has asked its parent.
		return session.Queued
	case status == GroupCancelled, status == GroupFailed && rows.Failed == 0:
		// A stop is no failure.
		return session.Stopped
	case status == GroupFailed:
		return session.Failed
	case g.Status == "" && rows.Total == 0:
		return session.Queued
	}
	return session.Done
}

// Agent returns a task that has no group as the board draws it.
func (t *Task) Agent() *board.Agent {
	return (&Row{Attempts: []*Task{t}, Label: t.Label()}).agent(t.ID)
}

func (row *Row) agent(id string) *board.Agent {
	t := row.Task()
	a := &board.Agent{
		ID: id, Label: row.Label, State: t.Status.State(), Attempt: len(row.Attempts), Provider: t.Provider, Model: t.Model,
		Tokens: t.Tokens, Preview: text.Line(cmp.Or(t.Error, t.OpenQuestion(), t.Warning(), t.Hold(), t.Delay(), t.Preview)),
		StartedAt: t.StartedAt,
		UpdatedAt: t.UpdatedAt,
		Thread:    t.Thread, Task: t.ID, Active: row.active(), Denied: len(t.Denied), Branch: text.Line(t.Branch),
		Context: t.Context, Usage: row.usage(), Warning: text.Line(t.Warning()), Worktree: t.Worktree,
	}
	if check := t.LastCheck(); check != nil {
		a.Check = check.State
	}
	if t.Changes != nil {
		a.Insertions = t.Changes.Insertions
		a.Deletions = t.Changes.Deletions
	}
	if t.Status.Active() {
		a.Machine = t.Elsewhere
	}
	return a
}

// Agent returns a row that has no group as the board draws it.
func (row *Row) Agent() *board.Agent { return row.agent(row.Task().ID) }
