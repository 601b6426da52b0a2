package ledger

import (
	"fmt"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/session"
)

// TaskStatus is how a delegated task stands.
type TaskStatus string

// The statuses of a task.
const (
	TaskPending     TaskStatus = "pending"
	TaskRunning     TaskStatus = "running"
	TaskCompleted   TaskStatus = "completed"
	TaskFailed      TaskStatus = "failed"
	TaskCancelled   TaskStatus = "cancelled"
	TaskInterrupted TaskStatus = "interrupted"
)

// Active reports whether the task has yet to end.
func (s TaskStatus) Active() bool { return s == TaskPending || s == TaskRunning }

// State returns how the status is drawn.
func (s TaskStatus) State() session.State {
	switch s {
	case TaskPending:
		return session.Queued
	case TaskRunning:
		return session.Working
	case TaskCompleted:
		return session.Done
	case TaskCancelled:
		return session.Stopped
	case TaskFailed, TaskInterrupted:
		return session.Failed
	}
	return session.Unknown
}

// Parent is the thread whose row a task is drawn under.
type Parent struct {
	Provider session.Provider `json:"provider"`
	Thread   string           `json:"thread"`
	Dir      string           `json:"dir"`
}

// Task is the record of one delegated task. Its prompt and result are side files.
type Task struct {
	ID string `json:"id"`
	// Seq counts the tasks of one thread, from 1.
	Seq    int    `json:"seq"`
	Parent Parent `json:"parent"`
	// Depth is 1 for a task that no other task delegated.
	Depth     int    `json:"depth"`
	RequestID string `json:"request_id,omitempty"`
	// Title is as given, and Gist the start of the prompt.
	Title    string      `json:"title,omitempty"`
	Gist     string      `json:"gist"`
	Workflow *Membership `json:"workflow,omitempty"`
	// Continues is the id of the task that this one follows up. Thread is then that task's from the start.
	Continues string `json:"continues,omitempty"`

	Provider session.Provider `json:"provider"`
	Model    string           `json:"model,omitempty"`
	Access   session.Access   `json:"access"`
	Dir      string           `json:"dir"`
	Worktree string           `json:"worktree,omitempty"`
	Branch   string           `json:"branch,omitempty"`
	// Base and GitDir are recorded when the worktree is made, out of a child's reach. Older records lack them.
	Base   string `json:"base,omitempty"`
	GitDir string `json:"git_dir,omitempty"`
	// Host is the id of the task in whose worktree a nested task runs that has none of its own.
	Host string `json:"host,omitempty"`
	// Guarded means that an agent sent the task into another's worktree, so it starts only if agents' settings there are unchanged.
	Guarded bool `json:"guarded,omitempty"`
	// Changes is the branch as it stood when the task's work was committed.
	Changes *board.Changes `json:"changes,omitempty"`
	// Notes say what the branch then lacked, and Events what had been done with git since the commit before.
	Notes  []string `json:"notes,omitempty"`
	Events []string `json:"events,omitempty"`

	// MaxParallel is the limit under which the task waits for its place.
	MaxParallel int          `json:"max_parallel,omitempty"`
	Machine     proc.Machine `json:"machine,omitzero"`
	// Queued says that Supervisor is the process that waits for all of the ledger's queued tasks.
	Queued bool `json:"queued,omitempty"`
	// Elsewhere names Machine if that is not the reader's.
	Elsewhere string `json:"-"`

	Status     TaskStatus   `json:"status"`
	Supervisor proc.Process `json:"supervisor"`
	Child      proc.Process `json:"child,omitzero"`
	Thread     string       `json:"thread,omitempty"`
	Preview    string       `json:"preview,omitempty"`
	Tokens     int          `json:"tokens,omitempty"`
	Error      string       `json:"error,omitempty"`
	Denied     []string     `json:"denied,omitempty"`
	CreatedAt  time.Time    `json:"created_at"`
	StartedAt  time.Time    `json:"started_at,omitzero"`
	UpdatedAt  time.Time    `json:"updated_at"`
	EndedAt    time.Time    `json:"ended_at,omitzero"`

	// Retry says why the child waits to ask its model again, while it does.
	Retry string `json:"retry,omitempty"`
	// ChangedSettings names the agents' settings that changed in its directory while it ran.
	ChangedSettings string `json:"changed_settings,omitempty"`

	// Context is its conversation's, as of its latest response.
	Context session.Context `json:"context,omitzero"`
	// Usage is what this task alone has spent, without the earlier tasks of its conversation.
	Usage session.Usage `json:"usage,omitzero"`
	// ThreadUsage is the conversation's total as its provider last stated it, for the next follow-up to count from.
	ThreadUsage session.Usage `json:"thread_usage,omitzero"`
	// AskedModel is the model that the request named, while Model becomes the one that ran.
	AskedModel string `json:"asked_model,omitempty"`
}

// End gives the task its final status.
func (t *Task) End(status TaskStatus) {
	t.Status = status
	t.EndedAt = time.Now().UTC()
	t.UpdatedAt = t.EndedAt
}

// BusySince reports whether the task has yet to end, or has changed since a time.
func (t *Task) BusySince(since time.Time) bool { return t.Status.Active() || t.UpdatedAt.After(since) }

// Membership is what a task said about its group.
type Membership struct {
	ID     string        `json:"id"`
	Name   string        `json:"name,omitempty"`
	Phase  board.Phase   `json:"phase"`
	Phases []board.Phase `json:"phases,omitempty"`
	Key    string        `json:"key,omitempty"`
}

// GroupStatus is how a delegated group stands.
type GroupStatus string

// The statuses of a group.
const (
	GroupRunning   GroupStatus = "running"
	GroupWaiting   GroupStatus = "waiting"
	GroupCompleted GroupStatus = "completed"
	GroupFailed    GroupStatus = "failed"
	GroupCancelled GroupStatus = "cancelled"
)

// GroupRecord is a group as its latest update left it. The tasks after that apply on top.
type GroupRecord struct {
	ID     string `json:"id"`
	Parent Parent `json:"parent"`
	// Owner is the key of the ledger of the thread that has taken the group over, which is then its Parent.
	// The group and its tasks, later ones too, stay in the ledger where it began.
	Owner string `json:"owner,omitempty"`
	// After is the Seq of the thread's latest task at the time.
	After     int           `json:"after"`
	Name      string        `json:"name,omitempty"`
	Phases    []board.Phase `json:"phases,omitempty"`
	Status    GroupStatus   `json:"status,omitempty"`
	Progress  string        `json:"progress,omitempty"`
	CreatedAt time.Time     `json:"created_at"`
	UpdatedAt time.Time     `json:"updated_at"`
	// Held says why its parent is not woken for its tasks' ends, while that waits for the user.
	Held string `json:"held,omitempty"`
	// Joined are the keys of the ledgers with groups of this id that its owner had before it took this one over.
	Joined []string `json:"joined,omitempty"`
}

// Warning says what the user must hear of a task, whatever its status, or is "".
func (t *Task) Warning() string {
	if t.ChangedSettings == "" {
		return ""
	}
	return "Agents' settings changed while it ran: " + t.ChangedSettings
}

// Delay says why a running task makes no progress, or is "".
func (t *Task) Delay() string {
	if t.Status != TaskRunning {
		return ""
	}
	return t.Retry
}

// TaskNotes says what is easily missed about a task. It is given the tasks of its worktree, oldest first.
func TaskNotes(t *Task, sharing []*Task) (notes []string) {
	if t.Delay() != "" {
		notes = append(notes, "It is waiting for its model, with "+t.Delay()+".")
	}
	if t.Warning() != "" {
		notes = append(notes, t.Warning()+". They can widen what an agent may do, so ask the user to look at them.")
	}
	if t.Status.Active() {
		return notes
	}
	return append(notes, workNotes(t, sharing)...)
}

// workNotes says what is easily missed about the work in one worktree, as a report on t should.
// It is given the worktree's tasks, oldest first.
func workNotes(t *Task, tasks []*Task) []string {
	var last *Task
	for _, other := range tasks {
		if other.Changes != nil && (last == nil || other.EndedAt.After(last.EndedAt)) {
			last = other
		}
	}
	if last == nil {
		return nil
	}
	return slices.Concat(last.Notes, WorkEvents(t, tasks))
}

// WorkEvents is workNotes without how the work stands now: what was done with git, and whether the last to write there failed.
func WorkEvents(t *Task, tasks []*Task) (events []string) {
	var writer *Task
	for _, other := range tasks {
		events = append(events, other.Events...)
		if other.Access.Exceeds(session.Read) && !other.StartedAt.IsZero() {
			writer = other
		}
	}
	if writer != nil && writer.ID != t.ID && !writer.Status.Active() && writer.Status != TaskCompleted {
		events = append(events, fmt.Sprintf("The last task to write in this worktree, %s, is %s, so the work may be unfinished.",
			writer.ID, writer.Status))
	}
	return slices.Compact(events)
}
