package delegate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/text"
)

// longResult is below the size at which any client is known to cut a tool's result.
const longResult = 8 << 10

// shortResult is as much of an answer as a verdict or a short summary takes.
const shortResult = 600

// Report is a reply to a caller.
type Report interface {
	// endedTasks returns the ids of the tasks whose ends it tells of.
	endedTasks() []string
}

// TaskReport is what a caller is told of a task.
type TaskReport struct {
	ID        string            `json:"taskId"`
	Status    ledger.TaskStatus `json:"status"`
	Provider  session.Provider  `json:"provider"`
	Model     string            `json:"model"`
	Access    session.Access    `json:"access"`
	Thread    string            `json:"childThreadId"`
	Result    string            `json:"result"`
	Error     string            `json:"error"`
	Denied    []string          `json:"denied"`
	Worktree  string            `json:"worktree"`
	Branch    string            `json:"branch,omitempty"`
	Changes   *board.Changes    `json:"changes,omitempty"`
	Tokens    int               `json:"tokens"`
	StartedAt time.Time         `json:"startedAt,omitzero"`
	EndedAt   time.Time         `json:"endedAt,omitzero"`

	// ResultFile holds a result that is long enough for a client to cut.
	ResultFile string `json:"resultFile,omitempty"`

	Usage session.Usage `json:"usage,omitzero"`
	// Attempt counts the tasks of its row, and Replaces is the one before it there.
	Attempt  int    `json:"attempt"`
	Replaces string `json:"replaces,omitempty"`
	Title    string `json:"title,omitempty"`
	Standing
	// Notes say what the caller would otherwise get wrong.
	Notes []string `json:"notes,omitempty"`
}

// Standing is what a lead needs in order to choose its next step for a task.
type Standing struct {
	Applied  bool               `json:"applied,omitempty"`
	Check    *board.TaskCheck   `json:"check,omitempty"`
	Failure  *board.TaskFailure `json:"failure,omitempty"`
	Question string             `json:"question,omitempty"`
	// Next is the attempt that has taken its place at a usage limit.
	Next string `json:"next,omitempty"`
	// WaitsFor are the tasks that it comes after, and that have yet to complete.
	WaitsFor []string `json:"waitsFor,omitempty"`
	// Activity is what an active task does, or waits for.
	Activity       string    `json:"activity,omitempty"`
	LastActivityAt time.Time `json:"lastActivityAt,omitzero"`
}

// standingOf is given the tasks of t's worktree, oldest first.
func (s Service) standingOf(t *ledger.Task, sharing []*ledger.Task) Standing {
	standing := Standing{Check: t.LastCheck(), Failure: t.Cause(), Question: t.OpenQuestion(), Next: t.Successor}
	for _, before := range t.Awaits {
		standing.WaitsFor = append(standing.WaitsFor, before.ID)
	}
	if t.Status.Active() {
		standing.Activity = text.Line(cmp.Or(t.Hold(), t.Delay(), t.Preview))
	}
	if t.Status == ledger.TaskRunning {
		standing.LastActivityAt = t.UpdatedAt
	}
	if last := ledger.LastWithChanges(sharing); last != nil && !t.Status.Active() {
		// The next apply reports a record that cannot be read.
		record, err := s.Store.Applied(t.Worktree)
		standing.Applied = err == nil && record.Has(last.Changes.Commit)
	}
	return standing
}

// GroupReport is what a caller is told of a group.
type GroupReport struct {
	ID       string             `json:"id"`
	Name     string             `json:"name"`
	Status   ledger.GroupStatus `json:"status"`
	Progress string             `json:"progress"`
	Phases   []board.Phase      `json:"phases"`
	Agents   []AgentReport      `json:"agents"`
	Usage    session.Usage      `json:"usage,omitzero"`
	Cleaned  *Cleaning          `json:"cleaned,omitempty"`
	// Cursor stands for the rows as they are now.
	Cursor string `json:"cursor,omitempty"`
	// Created is set by the update that made the group.
	Created bool     `json:"created,omitempty"`
	Notes   []string `json:"notes,omitempty"`

	// ended has the rows' earlier attempts too, of whose ends it tells by no longer listing them as active.
	ended []string
}

// StatusReply is one group, or the list of them.
type StatusReply struct {
	*GroupReport
	Groups []GroupEntry `json:"groups,omitzero"`
}

func (r TaskReport) endedTasks() []string {
	if r.Status.Active() {
		return nil
	}
	return []string{r.ID}
}

func (r GroupReport) endedTasks() []string { return r.ended }
func (r StatusReply) endedTasks() []string { return cmp.Or(r.GroupReport, &GroupReport{}).ended }
func (ApplyReport) endedTasks() []string   { return nil }
func (*Cleaning) endedTasks() []string     { return nil }

// AgentReport is a row of a GroupReport.
type AgentReport struct {
	Index      int              `json:"index"`
	Label      string           `json:"label"`
	State      string           `json:"state"`
	PhaseIndex int              `json:"phaseIndex"`
	PhaseTitle string           `json:"phaseTitle"`
	Attempt    int              `json:"attempt"`
	Task       string           `json:"taskId"`
	Thread     string           `json:"childThreadId"`
	Provider   session.Provider `json:"provider"`
	Model      string           `json:"model"`
	Tokens     int              `json:"tokens"`
	StartedAt  time.Time        `json:"startedAt,omitzero"`
	EndedAt    time.Time        `json:"endedAt,omitzero"`
	// Result is the answer or, if More is set, its start and its end.
	Result  string         `json:"result,omitempty"`
	More    bool           `json:"more,omitempty"`
	Error   string         `json:"error,omitempty"`
	Denied  []string       `json:"denied,omitempty"`
	Branch  string         `json:"branch,omitempty"`
	Changes *board.Changes `json:"changes,omitempty"`
	Standing
	// StillActive are the row's earlier attempts that have yet to end.
	StillActive []string `json:"stillActive,omitempty"`
	// Alongside are its ended attempts that ran beside a later one, or on another provider.
	Alongside []AgentReport `json:"alongside,omitempty"`
	Notes     []string      `json:"notes,omitempty"`
}

func (s Service) taskReport(l *ledger.Ledger, t *ledger.Task) (TaskReport, error) {
	r := TaskReport{
		ID: t.ID, Status: t.Status, Provider: t.Provider, Model: t.Model, Access: t.Access, Thread: t.Thread, Error: t.Error,
		Denied: append([]string{}, t.Denied...), Worktree: t.Worktree, Branch: t.Branch, Tokens: t.Tokens,
		StartedAt: t.StartedAt, EndedAt: t.EndedAt, Usage: t.Usage, Changes: t.Changes,
		Title: t.Title, Standing: s.standingOf(t, l.InWorktree(t)),
	}
	attempts := l.Attempts(t)
	r.Attempt = len(attempts)
	if r.Attempt > 1 {
		r.Replaces = attempts[r.Attempt-2].ID
	}
	r.Notes = ledger.TaskNotes(t, l.InWorktree(t))
	if t.Status.Active() {
		return r, nil
	}
	// After another ending there is one only if the child was stopped after it had answered, or its background work was cut off.
	result, err := disk.ReadFile(l.SideFile(t.Seq, ledger.ResultFile), disk.MaxLine)
	if err != nil && t.Status == ledger.TaskCompleted {
		return r, fmt.Errorf("the task completed, but its result cannot be read: %w", err)
	}
	r.Result = string(result)
	if len(result) > longResult {
		r.ResultFile = l.SideFile(t.Seq, ledger.ResultFile)
	}
	return r, nil
}

func (s Service) groupReport(l *ledger.Ledger, g *ledger.Group) GroupReport {
	r := GroupReport{
		ID: g.ID, Name: cmp.Or(g.Name, g.ID), Status: g.Standing(), Progress: g.Progress,
		Phases: g.TitledPhases(), Agents: []AgentReport{}, Usage: g.Usage(),
	}
	for _, t := range g.Tasks() {
		if !t.Status.Active() {
			r.ended = append(r.ended, t.ID)
		}
	}
	byWorktree := l.InWorktrees(g.Tasks()...)
	for i, m := range g.Rows {
		attempt := func(t *ledger.Task) AgentReport {
			a := attemptReport(l, t)
			a.Index, a.Label, a.Attempt = i, m.Label, slices.Index(m.Attempts, t)+1
			a.PhaseTitle = g.PhaseTitle(a.PhaseIndex)
			a.Standing = s.standingOf(t, byWorktree[t.Worktree])
			a.Notes = ledger.TaskNotes(t, byWorktree[t.Worktree])
			return a
		}
		a := attempt(m.Task())
		for _, earlier := range m.Attempts[:len(m.Attempts)-1] {
			if earlier.Status.Active() {
				a.StillActive = append(a.StillActive, earlier.ID)
			}
		}
		for _, earlier := range m.Alongside() {
			a.Alongside = append(a.Alongside, attempt(earlier))
		}
		r.Agents = append(r.Agents, a)
	}
	return r
}

func attemptReport(l *ledger.Ledger, t *ledger.Task) AgentReport {
	states := map[ledger.TaskStatus]string{
		ledger.TaskPending: "queued", ledger.TaskRunning: "running", ledger.TaskCompleted: "completed", ledger.TaskWaiting: "waiting",
	}
	a := AgentReport{
		State: cmp.Or(states[t.Status], "failed"), PhaseIndex: t.Workflow.Phase.Index,
		Task: t.ID, Thread: t.Thread, Provider: t.Provider, Model: t.Model, Tokens: t.Tokens,
		StartedAt: t.StartedAt, EndedAt: t.EndedAt, Error: t.Error, Denied: t.Denied, Branch: t.Branch, Changes: t.Changes,
	}
	if t.Status == ledger.TaskCancelled {
		a.Error = cmp.Or(a.Error, "cancelled")
	}
	if t.Status.Active() {
		return a
	}
	var err error
	a.Result, a.More, err = l.ShortResult(t.Seq, shortResult)
	if err != nil && t.Status == ledger.TaskCompleted {
		a.Error = "its result cannot be read: " + err.Error()
	}
	return a
}

// WithoutRows returns the report for a caller who did not ask for the rows, and so is not told of their endings either.
func (r GroupReport) WithoutRows() GroupReport {
	r.Agents, r.Phases, r.ended, r.Cursor = nil, nil, nil, ""
	return r
}

// add appends the rows of a group that has joined this one. statusIsSet means that the parent has said how the whole stands.
func (r *GroupReport) add(joined GroupReport, statusIsSet bool) {
	for _, row := range joined.Agents {
		row.Index = len(r.Agents)
		r.Agents = append(r.Agents, row)
	}
	r.ended = append(r.ended, joined.ended...)
	r.Usage = r.Usage.Plus(joined.Usage)
	if joined.Status == ledger.GroupRunning || joined.Status == ledger.GroupFailed && r.Status == ledger.GroupCompleted && !statusIsSet {
		r.Status = joined.Status
	}
}
