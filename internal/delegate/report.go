package delegate

import (
	"cmp"
	"fmt"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/store"
)

// The side files of a task.
const (
	promptFile = "prompt"
	resultFile = "result"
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
}

// GroupReport is what a caller is told of a group.
type GroupReport struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Status   board.GroupStatus `json:"status"`
	Progress string            `json:"progress"`
	Phases   []board.Phase     `json:"phases"`
	Agents   []AgentReport     `json:"agents"`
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
}

func taskReport(l *store.Ledger, t *board.Task) (TaskReport, error) {
	r := TaskReport{
		ID: t.ID, Status: t.Status, Provider: t.Provider, Model: t.Model, Access: t.Access, Thread: t.Thread, Error: t.Error,
		Denied: append([]string{}, t.Denied...), Worktree: t.Worktree, Branch: t.Branch, Tokens: t.Tokens,
		StartedAt: t.StartedAt, EndedAt: t.EndedAt, Usage: t.Usage,
	}
	if t.Status == board.TaskCompleted {
		result, err := disk.ReadFile(l.SideFile(t.Seq, resultFile), disk.MaxLine)
		if err != nil {
			return r, fmt.Errorf("the task completed, but its result cannot be read: %w", err)
		}
		r.Result = string(result)
	}
	if t.Status != board.TaskCompleted && !t.Status.Active() {
		// Only a child that was stopped after it had answered, or whose background work was cut off, has left one.
		result, _ := disk.ReadFile(l.SideFile(t.Seq, resultFile), disk.MaxLine)
		r.Result = string(result)
	}
	return r, nil
}

func groupReport(g *board.TaskGroup) GroupReport {
	r := GroupReport{
		ID: g.ID, Name: cmp.Or(g.Name, g.ID), Status: g.Standing(), Progress: g.Progress,
		Phases: g.TitledPhases(), Agents: []AgentReport{},
	}
	states := map[board.TaskStatus]string{board.TaskPending: "queued", board.TaskRunning: "running", board.TaskCompleted: "completed"}
	for i, m := range g.Members {
		t := m.Task()
		r.Agents = append(r.Agents, AgentReport{
			Index: i, Label: m.Label, State: cmp.Or(states[t.Status], "failed"), Attempt: len(m.Attempts),
			PhaseIndex: t.Workflow.Phase.Index, PhaseTitle: g.PhaseTitle(t.Workflow.Phase.Index),
			Task: t.ID, Thread: t.Thread, Provider: t.Provider, Model: t.Model, Tokens: t.Tokens,
			StartedAt: t.StartedAt, EndedAt: t.EndedAt,
		})
	}
	return r
}
