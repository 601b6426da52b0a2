package delegate

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/store"
)

// TaskReport is what a caller is told of a task.
type TaskReport struct {
	ID        string           `json:"taskId"`
	Status    board.TaskStatus `json:"status"`
	Provider  board.Provider   `json:"provider"`
	Model     string           `json:"model"`
	Access    board.Access     `json:"access"`
	Thread    string           `json:"childThreadId"`
	Result    string           `json:"result"`
	Error     string           `json:"error"`
	Denied    []string         `json:"denied"`
	Worktree  string           `json:"worktree"`
	Branch    string           `json:"branch,omitempty"`
	Changes   *board.Changes   `json:"changes,omitempty"`
	Tokens    int              `json:"tokens"`
	StartedAt time.Time        `json:"startedAt,omitzero"`
	EndedAt   time.Time        `json:"endedAt,omitzero"`

	Usage board.Usage `json:"usage,omitzero"`
	// Attempt counts the tasks of its row, and Replaces is the one before it there.
	Attempt  int    `json:"attempt"`
	Replaces string `json:"replaces,omitempty"`
	// Notes say what the caller would otherwise get wrong.
	Notes []string `json:"notes,omitempty"`
}

// GroupReport is what a caller is told of a group.
type GroupReport struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Status   board.GroupStatus `json:"status"`
	Progress string            `json:"progress"`
	Phases   []board.Phase     `json:"phases"`
	Agents   []AgentReport     `json:"agents"`
	Usage    board.Usage       `json:"usage,omitzero"`
	Cleaned  *Cleaning         `json:"cleaned,omitempty"`
	// Created is set by the update that made the group.
	Created bool     `json:"created,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// AgentReport is a row of a GroupReport.
type AgentReport struct {
	Index      int            `json:"index"`
	Label      string         `json:"label"`
	State      string         `json:"state"`
	PhaseIndex int            `json:"phaseIndex"`
	PhaseTitle string         `json:"phaseTitle"`
	Attempt    int            `json:"attempt"`
	Task       string         `json:"taskId"`
	Thread     string         `json:"childThreadId"`
	Provider   board.Provider `json:"provider"`
	Model      string         `json:"model"`
	Tokens     int            `json:"tokens"`
	StartedAt  time.Time      `json:"startedAt,omitzero"`
	EndedAt    time.Time      `json:"endedAt,omitzero"`
	// Result is the start of the answer, and More says that it goes on.
	Result  string         `json:"result,omitempty"`
	More    bool           `json:"more,omitempty"`
	Error   string         `json:"error,omitempty"`
	Denied  []string       `json:"denied,omitempty"`
	Branch  string         `json:"branch,omitempty"`
	Changes *board.Changes `json:"changes,omitempty"`
	// StillActive are the row's earlier attempts that have yet to end.
	StillActive []string `json:"stillActive,omitempty"`
	Notes       []string `json:"notes,omitempty"`
}

func taskReport(l *store.Ledger, t *board.Task) (TaskReport, error) {
	r := TaskReport{
		ID: t.ID, Status: t.Status, Provider: t.Provider, Model: t.Model, Access: t.Access, Thread: t.Thread, Error: t.Error,
		Denied: append([]string{}, t.Denied...), Worktree: t.Worktree, Branch: t.Branch, Tokens: t.Tokens,
		StartedAt: t.StartedAt, EndedAt: t.EndedAt, Usage: t.Usage, Changes: t.Changes,
	}
	r.Attempt = 1
	if g := l.FollowRow(t); g != nil {
		r.Attempt, r.Replaces = g.Attempt(t.ID)
	} else if t.Continues != "" {
		r.Attempt, r.Replaces = ungroupedAttempt(l, t)
	}
	if t.Status.Active() {
		return r, nil
	}
	r.Notes = board.WorkNotes(t, board.ByWorktree(l.Tasks)[t.Worktree])
	// After another ending there is one only if the child was stopped after it had answered, or its background work was cut off.
	result, err := disk.ReadFile(l.SideFile(t.Seq, store.ResultFile), disk.MaxLine)
	if err != nil && t.Status == board.TaskCompleted {
		return r, fmt.Errorf("the task completed, but its result cannot be read: %w", err)
	}
	r.Result = string(result)
	return r, nil
}

func groupReport(l *store.Ledger, g *board.TaskGroup) GroupReport {
	r := GroupReport{
		ID: g.ID, Name: cmp.Or(g.Name, g.ID), Status: g.Standing(), Progress: g.Progress,
		Phases: g.TitledPhases(), Agents: []AgentReport{}, Usage: g.Usage(),
	}
	states := map[board.TaskStatus]string{board.TaskPending: "queued", board.TaskRunning: "running", board.TaskCompleted: "completed"}
	byWorktree := board.ByWorktree(l.Tasks)
	for i, m := range g.Members {
		t := m.Task()
		a := AgentReport{
			Index: i, Label: m.Label, State: cmp.Or(states[t.Status], "failed"), Attempt: len(m.Attempts),
			PhaseIndex: t.Workflow.Phase.Index, PhaseTitle: g.PhaseTitle(t.Workflow.Phase.Index),
			Task: t.ID, Thread: t.Thread, Provider: t.Provider, Model: t.Model, Tokens: t.Tokens,
			StartedAt: t.StartedAt, EndedAt: t.EndedAt, Error: t.Error, Denied: t.Denied, Branch: t.Branch, Changes: t.Changes,
		}
		if !t.Status.Active() {
			a.Notes = board.WorkNotes(t, byWorktree[t.Worktree])
		}
		if t.Status == board.TaskCancelled {
			a.Error = cmp.Or(a.Error, "cancelled")
		}
		var err error
		a.Result, a.More, err = resultStart(l, t)
		if err != nil && t.Status == board.TaskCompleted {
			a.Error = "its result cannot be read: " + err.Error()
		}
		for _, earlier := range m.Attempts[:len(m.Attempts)-1] {
			if earlier.Status.Active() {
				a.StillActive = append(a.StillActive, earlier.ID)
			}
		}
		r.Agents = append(r.Agents, a)
	}
	return r
}

// resultStart returns as much of an ended task's answer as a verdict or a short summary takes.
func resultStart(l *store.Ledger, t *board.Task) (start string, more bool, err error) {
	const most = 600
	if t.Status.Active() {
		return "", false, nil
	}
	file, err := os.Open(l.SideFile(t.Seq, store.ResultFile))
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, most+1))
	// The cut may fall within a character.
	return strings.ToValidUTF8(string(text[:min(len(text), most)]), ""), len(text) > most, err
}
