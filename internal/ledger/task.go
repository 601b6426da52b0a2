package ledger

import (
	"cmp"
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
	// TaskWaiting is the ending of a task whose child has asked its parent a question.
	TaskWaiting TaskStatus = "waiting"
)

// Active reports whether the task has yet to end.
func (s TaskStatus) Active() bool { return s == TaskPending || s == TaskRunning }

// Cancellable reports whether the task has yet to end, or has a question that can be withdrawn.
func (s TaskStatus) Cancellable() bool { return s.Active() || s == TaskWaiting }

// fellShort reports whether the task has ended without completing.
func (s TaskStatus) fellShort() bool { return !s.Active() && s != TaskCompleted }

// State returns how the status is drawn.
func (s TaskStatus) State() session.State {
	switch s {
	case TaskPending:
		return session.Queued
	case TaskRunning:
		return session.Working
	case TaskCompleted:
		return session.Done
	case TaskWaiting:
		return session.Waiting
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
	// FallbackOf is the id of the attempt that met a usage limit, and whose Successor this one is.
	FallbackOf string `json:"fallback_of,omitempty"`
	Successor  string `json:"successor,omitempty"`
	// After has the ids of the tasks that must complete first, and NotBefore is the end of a usage limit.
	After     []string  `json:"after,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	Links     `json:"-"`
	Terms

	Provider session.Provider `json:"provider"`
	Model    string           `json:"model,omitempty"`
	Access   session.Access   `json:"access"`
	Dir      string           `json:"dir"`
	Worktree string           `json:"worktree,omitempty"`
	Branch   string           `json:"branch,omitempty"`
	// Base and GitDir are recorded when the worktree is made, out of a child's reach. Older records lack them.
	Base   string `json:"base,omitempty"`
	GitDir string `json:"git_dir,omitempty"`
	// From is the working tree that Base is a snapshot of, unless a base was named.
	From string `json:"from,omitempty"`
	// StartsAfter means that Base is settled only as the task starts. Rebased is then set, and Brings has the work that was merged in.
	StartsAfter bool      `json:"starts_after,omitempty"`
	Rebased     bool      `json:"rebased,omitempty"`
	Brings      []Brought `json:"brings,omitempty"`
	// Host is the id of the task in whose worktree a nested task runs that has none of its own, or else of the one that From is.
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

	// Question is what the child has asked, Check the latest on its work, and Failure why it failed, if there is more to say than Error.
	Question string            `json:"question,omitempty"`
	Check    *board.TaskCheck  `json:"check,omitempty"`
	Failure  board.TaskFailure `json:"failure,omitzero"`
	// QuietSince is set once the task has been silent for long enough to wake its parent.
	QuietSince time.Time `json:"quiet_since,omitzero"`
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

// Terms are what a request says of how its task is to run.
type Terms struct {
	Effort string `json:"effort,omitempty"`
	// Deadline and MaxTokens are zero where there is no limit.
	Deadline  time.Duration `json:"deadline,omitempty"`
	MaxTokens int           `json:"max_tokens,omitempty"`
	// Fallback has what to try at a usage limit, in order: providers, and WaitOut.
	Fallback []string `json:"fallback,omitempty"`
	NoCheck  bool     `json:"no_check,omitempty"`
	// NoSetup is set if the caller may not run code, and a new worktree could hold a child's.
	NoSetup bool `json:"no_setup,omitempty"`
	// ByPerson means that no agent has asked for it.
	ByPerson bool `json:"by_person,omitempty"`
	// CheckRetries and Quiet are the settings under which it was delegated.
	CheckRetries int           `json:"check_retries,omitempty"`
	Quiet        time.Duration `json:"quiet,omitempty"`
}

// WaitOut is the fallback that waits for a usage limit to end.
const WaitOut = "wait"

// Brought is the work of a task's worktree, up to a commit.
type Brought struct {
	Task string `json:"task"`
	Tip  string `json:"tip"`
}

// Follows returns the id of the task whose row this one takes up, whatever its title, or "".
func (t *Task) Follows() string { return cmp.Or(t.FallbackOf, t.Continues) }

// Cause returns why the task failed, or nil if it did not.
func (t *Task) Cause() *board.TaskFailure {
	if t.Status.State() != session.Failed {
		return nil
	}
	return new(cmp.Or(t.Failure, board.TaskFailure{Kind: board.FailedOtherwise}))
}

// OpenQuestion returns the question of a waiting task, or "".
func (t *Task) OpenQuestion() string {
	if t.Status != TaskWaiting {
		return ""
	}
	return t.Question
}

// LastCheck returns the task's check, unless that was cut short.
func (t *Task) LastCheck() *board.TaskCheck {
	if t.Check != nil && t.Check.State == board.CheckRunning && t.Status != TaskRunning {
		return nil
	}
	return t.Check
}

// IsQuiet reports whether the task has been silent for long, and still is.
func (t *Task) IsQuiet() bool {
	return t.Status == TaskRunning && !t.QuietSince.IsZero() && !t.UpdatedAt.After(t.QuietSince)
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
