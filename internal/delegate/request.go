// Package delegate runs tasks for agents on the providers' headless programs,
// and keeps them in durable groups.
package delegate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
)

const (
	// MaxPrompt is more than any model's context.
	MaxPrompt = 8 << 20
	maxPhases = 100
	maxID     = board.TextLimit
)

// Request is a task to delegate. Its tags are the MCP tool's schema.
type Request struct {
	Task      string         `json:"task" jsonschema:"The whole prompt. The child sees nothing of your conversation, so give the goal, the context and the form of answer you want."`
	Title     string         `json:"title,omitempty" jsonschema:"A short label for the dashboard, such as the role. Repeating a title within a phase is a retry of that row."`
	Provider  board.Provider `json:"provider,omitempty" jsonschema:"Which agent program runs it. Default: the one you run in."`
	Model     string         `json:"model,omitempty" jsonschema:"A model as that provider names it (opencode: PROVIDER/MODEL). Default: the user's own setting."`
	Isolation string         `json:"isolation,omitempty" jsonschema:"shared (default): your directory. worktree: a new git worktree and branch from your HEAD, without your uncommitted changes. Use it for children that edit in parallel."`
	Access    board.Access   `json:"access,omitempty" jsonschema:"read: no writes. edit: files in its directory. full: anything. Default and maximum: your own level."`
	Mode      string         `json:"mode,omitempty" jsonschema:"async (default): return at once. wait: return when the task ends or the wait times out."`
	TimeoutMs int64          `json:"timeoutMs,omitempty" jsonschema:"With mode wait, the longest wait. A time-out never stops the child."`
	RequestID string         `json:"clientRequestId,omitempty" jsonschema:"Makes the call safe to repeat: the same value returns the same task and starts nothing."`
	Workflow  *Workflow      `json:"workflow,omitempty" jsonschema:"The group that the task belongs to. Use one for all the tasks of a feature."`
}

// Workflow places a task in a group.
type Workflow struct {
	ID     string  `json:"id" jsonschema:"Your own stable name for the group, such as billing-export. The first use creates it; later turns and restarts of this conversation extend it."`
	Name   string  `json:"name,omitempty" jsonschema:"What the dashboard calls it."`
	Phase  *Phase  `json:"phase,omitempty" jsonschema:"This task's phase. Default: index 0."`
	Phases []Phase `json:"phases,omitempty" jsonschema:"The planned phases, so that the user sees what is to come."`
	Key    string  `json:"agentKey,omitempty" jsonschema:"A stable name for this row. Using it again is a retry: attempt rises and no row is added."`
}

// Phase is a step of a group.
type Phase struct {
	Index int    `json:"index" jsonschema:"From 0."`
	Title string `json:"title,omitempty"`
}

// Update is a change to a group.
type Update struct {
	ID       string            `json:"id" jsonschema:"The workflow id."`
	Name     string            `json:"name,omitempty"`
	Phases   []Phase           `json:"phases,omitempty" jsonschema:"Merged with the known phases by index."`
	Status   board.GroupStatus `json:"status,omitempty" jsonschema:"waiting: you are stopping for the user's answer. completed: the whole feature is done. cancelled: also cancels the active tasks. The next delegate_task clears it."`
	Progress *string           `json:"progress,omitempty" jsonschema:"One line for the dashboard, such as what you are waiting for. An empty string clears it."`
}

const (
	shared, isolated = "shared", "worktree"
	async, wait      = "async", "wait"
)

func settableStatuses() []board.GroupStatus {
	return []board.GroupStatus{board.GroupWaiting, board.GroupCompleted, board.GroupCancelled}
}

func oneOf[T ~string](field string, value T, choices ...T) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%s %q is not one of %v", field, value, choices)
	}
	return nil
}

func require(ok bool, complaint string) error {
	if !ok {
		return errors.New(complaint)
	}
	return nil
}

func (r Request) validate() error {
	err := errors.Join(
		require(strings.TrimSpace(r.Task) != "", "task is empty"),
		require(len(r.Task) <= MaxPrompt, "task is longer than 8 MiB; put the material in a file and name it"),
		require(regexp.MustCompile(`^(\w[\w./:@#+\[\]-]{0,199})?$`).MatchString(r.Model), "model is not a model's name"),
		require(len(r.RequestID) <= maxID, "clientRequestId is longer than 200 bytes"),
		require(r.TimeoutMs >= 0, "timeoutMs is negative"),
		oneOf("provider", r.Provider, board.Providers()...), oneOf("access", r.Access, board.AccessLevels()...),
		oneOf("isolation", r.Isolation, shared, isolated), oneOf("mode", r.Mode, async, wait))
	if w := r.Workflow; w != nil {
		err = errors.Join(err, validGroup(w.ID, w.Phases), require(len(w.Key) <= maxID, "agentKey is longer than 200 bytes"))
		if w.Phase != nil {
			err = errors.Join(err, w.Phase.validate())
		}
	}
	return err
}

func (u Update) validate() error {
	return errors.Join(validGroup(u.ID, u.Phases), oneOf("status", u.Status, settableStatuses()...))
}

func validGroup(id string, phases []Phase) error {
	if id == "" || len(id) > maxID || id != board.Text(id) {
		return errors.New("the workflow id must be one line of plain text, from 1 to 200 bytes")
	}
	if len(phases) > maxPhases {
		return fmt.Errorf("a workflow has at most %d phases", maxPhases)
	}
	for _, p := range phases {
		if err := p.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (p Phase) validate() error {
	return require(p.Index >= 0 && p.Index < maxPhases, fmt.Sprintf("phase index %d is not from 0 to %d", p.Index, maxPhases-1))
}

func clean(phases ...Phase) []board.Phase {
	var all []board.Phase
	for _, p := range phases {
		all = append(all, board.Phase{Index: p.Index, Title: board.Text(p.Title)})
	}
	return all
}

func (w *Workflow) membership() *board.Membership {
	if w == nil {
		return nil
	}
	m := &board.Membership{ID: w.ID, Name: board.Text(w.Name), Phases: clean(w.Phases...), Key: w.Key}
	if w.Phase != nil {
		m.Phase = clean(*w.Phase)[0]
	}
	return m
}

// Millis returns a time-out given in milliseconds, which no value can overflow.
func Millis(ms int64) time.Duration {
	const longest = 365 * 24 * time.Hour
	return time.Duration(min(max(ms, 0), longest.Milliseconds())) * time.Millisecond
}
