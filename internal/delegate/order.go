package delegate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/text"
)

const (
	// MaxPrompt is more than any model's context.
	MaxPrompt    = 8 << 20
	maxPhases    = 100
	maxAfter     = 100
	maxFallbacks = 10
	maxID        = text.LineLimit
)

// Order is a task to delegate. Package mcp describes its fields, and those of the types below.
type Order struct {
	Task      string           `json:"task"`
	Title     string           `json:"title,omitempty"`
	Provider  session.Provider `json:"provider,omitempty"`
	Model     string           `json:"model,omitempty"`
	Isolation string           `json:"isolation,omitempty"`
	Access    session.Access   `json:"access,omitempty"`
	Mode      string           `json:"mode,omitempty"`
	TimeoutMs int64            `json:"timeoutMs,omitempty"`
	RequestID string           `json:"clientRequestId,omitempty"`
	Workflow  *Workflow        `json:"workflow,omitempty"`

	WorktreeOf string `json:"worktreeOf,omitempty"`
	Base       string `json:"base,omitempty"`
	Continue   string `json:"continue,omitempty"`

	After      []string `json:"after,omitempty"`
	Check      *bool    `json:"check,omitempty"`
	DeadlineMs int64    `json:"deadlineMs,omitempty"`
	MaxTokens  int      `json:"maxTokens,omitempty"`
	Fallback   []string `json:"fallback,omitempty"`
	Effort     string   `json:"effort,omitempty"`
}

// Workflow places a task in a group.
type Workflow struct {
	ID     string  `json:"id"`
	Name   string  `json:"name,omitempty"`
	Phase  *Phase  `json:"phase,omitempty"`
	Phases []Phase `json:"phases,omitempty"`
	Key    string  `json:"agentKey,omitempty"`
}

// Phase is a step of a group.
type Phase struct {
	Index int    `json:"index" jsonschema:"From 0."`
	Title string `json:"title,omitempty"`
}

// Update is a change to a group.
type Update struct {
	ID       string             `json:"id"`
	Name     string             `json:"name,omitempty"`
	Phases   []Phase            `json:"phases,omitempty"`
	Status   ledger.GroupStatus `json:"status,omitempty"`
	Progress *string            `json:"progress,omitempty"`
	From     string             `json:"from,omitempty"`
	Clean    bool               `json:"clean,omitempty"`
	Discard  []string           `json:"discard,omitempty"`
}

// The values of Request.Isolation.
const (
	IsolationShared   = "shared"
	IsolationWorktree = "worktree"
)

// The values of Request.Mode.
const (
	ModeAsync = "async"
	ModeWait  = "wait"
)

// The values of Wait.Until.
const (
	UntilAll  = "all"
	UntilAny  = "any"
	UntilNone = "none"
)

// statusUnchanged, like UntilNone, is for a model whose service makes it fill in every input.
const statusUnchanged ledger.GroupStatus = "unchanged"

// Wait is how long to wait on a group, and for how many of its active tasks.
type Wait struct {
	Until string
	// Timeout is as asked for, and Longest what the caller can bear. Until alone waits that long.
	Timeout, Longest time.Duration
	// Since is the cursor of an earlier report, whose rows are left out unless they have changed.
	Since string
}

func (w Wait) duration() time.Duration {
	if w.Timeout == 0 && w.Until != "" && w.Until != UntilNone {
		return w.Longest
	}
	return min(w.Timeout, w.Longest)
}

// SettableStatuses are those that an Update may name.
func SettableStatuses() []ledger.GroupStatus {
	return []ledger.GroupStatus{statusUnchanged, ledger.GroupWaiting, ledger.GroupCompleted, ledger.GroupCancelled}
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

func (r Order) validate(providers []session.Provider) error {
	err := errors.Join(
		require(strings.TrimSpace(r.Task) != "", "task is empty"),
		require(len(r.Task) <= MaxPrompt, "task is longer than 8 MiB; put the material in a file and name it"),
		require(regexp.MustCompile(`^(\w[\w./:@#+\[\]-]{0,199})?$`).MatchString(r.Model), "model is not a model's name"),
		require(len(r.RequestID) <= maxID, "clientRequestId is longer than 200 bytes"),
		require(r.TimeoutMs >= 0, "timeoutMs is negative"),
		require(r.DeadlineMs >= 0, "deadlineMs is negative"),
		require(r.MaxTokens >= 0, "maxTokens is negative"),
		require(len(r.After) <= maxAfter, "after names more than 100 tasks; put one that sums some up in between"),
		require(len(r.Fallback) <= maxFallbacks, "fallback has more than 10 entries"),
		oneOf("provider", r.Provider, providers...),
		oneOf("access", r.Access, session.AccessLevels()...),
		oneOf("isolation", r.Isolation, IsolationShared, IsolationWorktree),
		r.validatePlace(),
		oneOf("mode", r.Mode, ModeAsync, ModeWait))
	if w := r.Workflow; w != nil {
		err = errors.Join(err, validGroup(w.ID, w.Phases), require(len(w.Key) <= maxID, "agentKey is longer than 200 bytes"))
		if w.Phase != nil {
			err = errors.Join(err, w.Phase.validate())
		}
	}
	return err
}

func (u Update) validate() error {
	return errors.Join(validGroup(u.ID, u.Phases), oneOf("status", u.Status, SettableStatuses()...))
}

func validGroup(id string, phases []Phase) error {
	if id == "" || len(id) > maxID || id != text.Line(id) {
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

func boardPhases(phases ...Phase) []board.Phase {
	var all []board.Phase
	for _, p := range phases {
		all = append(all, board.Phase{Index: p.Index, Title: text.Line(p.Title)})
	}
	return all
}

// isBlank reports whether the workflow says nothing, as when a model had to fill it in.
func (w *Workflow) isBlank() bool {
	return w.ID == "" && w.Name == "" && w.Key == "" && len(w.Phases) == 0
}

func (w *Workflow) membership() *ledger.Membership {
	if w == nil {
		return nil
	}
	m := &ledger.Membership{ID: w.ID, Name: text.Line(w.Name), Phases: boardPhases(w.Phases...), Key: w.Key}
	if w.Phase != nil {
		m.Phase = boardPhases(*w.Phase)[0]
	}
	return m
}

// Millis returns a time-out given in milliseconds, which no value can overflow.
func Millis(ms int64) time.Duration {
	const longest = 365 * 24 * time.Hour
	return time.Duration(min(max(ms, 0), longest.Milliseconds())) * time.Millisecond
}
