package delegate

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/session"
)

// longResult is below the size at which any client is known to cut a tool's result.
const longResult = 8 << 10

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
	// Notes say what the caller would otherwise get wrong.
	Notes []string `json:"notes,omitempty"`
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
	// Result is the start of the answer, and More says that it goes on.
	Result  string         `json:"result,omitempty"`
	More    bool           `json:"more,omitempty"`
	Error   string         `json:"error,omitempty"`
	Denied  []string       `json:"denied,omitempty"`
	Branch  string         `json:"branch,omitempty"`
	Changes *board.Changes `json:"changes,omitempty"`
	// StillActive are the row's earlier attempts that have yet to end.
	StillActive []string `json:"stillActive,omitempty"`
	// Alongside are its ended attempts that ran beside a later one, or on another provider.
	Alongside []AgentReport `json:"alongside,omitempty"`
	Notes     []string      `json:"notes,omitempty"`
}

func taskReport(l *ledger.Ledger, t *ledger.Task) (TaskReport, error) {
	r := TaskReport{
		ID: t.ID, Status: t.Status, Provider: t.Provider, Model: t.Model, Access: t.Access, Thread: t.Thread, Error: t.Error,
		Denied: append([]string{}, t.Denied...), Worktree: t.Worktree, Branch: t.Branch, Tokens: t.Tokens,
		StartedAt: t.StartedAt, EndedAt: t.EndedAt, Usage: t.Usage, Changes: t.Changes,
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

func groupReport(l *ledger.Ledger, g *ledger.Group) GroupReport {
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
	states := map[ledger.TaskStatus]string{ledger.TaskPending: "queued", ledger.TaskRunning: "running", ledger.TaskCompleted: "completed"}
	a := AgentReport{
		State: cmp.Or(states[t.Status], "failed"), PhaseIndex: t.Workflow.Phase.Index,
		Task: t.ID, Thread: t.Thread, Provider: t.Provider, Model: t.Model, Tokens: t.Tokens,
		StartedAt: t.StartedAt, EndedAt: t.EndedAt, Error: t.Error, Denied: t.Denied, Branch: t.Branch, Changes: t.Changes,
	}
	if t.Status == ledger.TaskCancelled {
		a.Error = cmp.Or(a.Error, "cancelled")
	}
	var err error
	a.Result, a.More, err = resultStart(l, t)
	if err != nil && t.Status == ledger.TaskCompleted {
		a.Error = "its result cannot be read: " + err.Error()
	}
	return a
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

// resultStart returns as much of an ended task's answer as a verdict or a short summary takes.
func resultStart(l *ledger.Ledger, t *ledger.Task) (start string, more bool, err error) {
	const most = 600
	if t.Status.Active() {
		return "", false, nil
	}
	file, err := os.Open(l.SideFile(t.Seq, ledger.ResultFile))
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, most+1))
	// The cut may fall within a character.
	return strings.ToValidUTF8(string(text[:min(len(text), most)]), ""), len(text) > most, err
}
