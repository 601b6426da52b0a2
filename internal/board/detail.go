package board

import (
	"encoding/json"
	"time"

	"muster/internal/session"
	"muster/internal/text"
)

// DetailKind says what a Detail is about.
type DetailKind string

// The kinds of row. A task is an agent that was delegated through muster.
const (
	SessionDetail DetailKind = "session"
	GroupDetail   DetailKind = "workflow"
	AgentDetail   DetailKind = "agent"
	TaskDetail    DetailKind = "task"
)

// Detail is all that can be found out about one row, and the document that `muster show --json`
// prints. It is read on demand and never stored. What does not apply, or is not known, is empty.
//
// Every text in it is harmless to print. Prompts, results, errors, logs and requests keep their lines and tabs.
type Detail struct {
	Version int        `json:"version"`
	Kind    DetailKind `json:"kind"`
	ID      string     `json:"id"`
	// Thread is the provider's id for the conversation.
	Thread string        `json:"thread,omitempty"`
	Title  string        `json:"title,omitempty"`
	State  session.State `json:"state"`
	// Preview is the row's one line, and all that is known of a remote row's words.
	Preview  string           `json:"preview,omitempty"`
	Provider session.Provider `json:"provider,omitempty"`
	Model    string           `json:"model,omitempty"`
	Phase    string           `json:"phase,omitempty"`
	// Host is set on a remote row, which has only its summary.
	Host string `json:"host,omitempty"`
	// StartedAt is when the work began: for a session, its latest turn. EndedAt is zero while it goes on.
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// Notes say what is missing or was cut, and why.
	Notes []string `json:"notes,omitempty"`

	// Requests are those that are open. A session's include its agents'.
	Requests []OpenRequest `json:"requests,omitempty"`
	// Answered is what dashboards have sent, oldest first. A session's includes its agents'.
	Answered []SentAnswer `json:"answered,omitempty"`
	Account
	// Earlier are a session's turns before that one, oldest first. It is nil unless they were asked for.
	Earlier []Turn `json:"earlier,omitzero"`
	// Attempts is set if there was more than one. The current one is last.
	Attempts []Attempt `json:"attempts,omitempty"`

	// Tokens is the row's own figure, and Usage what was spent over every attempt, where that is known.
	Tokens int           `json:"tokens,omitempty"`
	Usage  session.Usage `json:"usage,omitzero"`
	// Context is a session's or an agent's, and RateLimits are a session's.
	Context    session.Context     `json:"context,omitzero"`
	RateLimits []session.RateLimit `json:"rate_limits,omitempty"`

	// Phases, Failures and Logs are a group's. Timeline is a group's agents, or a session's subagents and tasks.
	Phases   []PhaseCount `json:"phases,omitempty"`
	Failures []Failure    `json:"failures,omitempty"`
	Logs     []string     `json:"logs,omitempty"`
	Timeline []Bar        `json:"timeline,omitempty"`

	// These are a task's.
	Task     string         `json:"task_id,omitempty"`
	Access   session.Access `json:"access,omitempty"`
	Denied   []string       `json:"denied,omitempty"`
	Branch   string         `json:"branch,omitempty"`
	Worktree string         `json:"worktree,omitempty"`
	Changes  *Changes       `json:"changes,omitempty"`
	Check    *TaskCheck     `json:"check,omitempty"`
	Question string         `json:"question,omitempty"`
	// Cleaned means that Worktree has been removed, and perhaps Branch.
	Cleaned bool `json:"cleaned,omitempty"`

	// Subject is the row as the board had it, for whatever else its summary says.
	Subject Subject `json:"-"`
}

// Account is what a conversation's own files tell of its latest turn, or a run's of the run.
type Account struct {
	Prompt string `json:"prompt,omitempty"`
	// Calls are the most recent tool calls, oldest first.
	Calls []Call `json:"tool_calls,omitempty"`
	// Result is the answer, or the latest words while work goes on. It is Markdown, unless ResultIsJSON says that it is indented JSON.
	Result       string `json:"result,omitempty"`
	ResultIsJSON bool   `json:"result_is_json,omitempty"`
	Error        string `json:"error,omitempty"`
	// Todos is the agent's own task list.
	Todos []Todo `json:"todos,omitempty"`
}

// Turn is a prompt, and the last that the agent said to it.
type Turn struct {
	Prompt    string    `json:"prompt"`
	Result    string    `json:"result,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
}

// Call is a tool call.
type Call struct {
	Tool string `json:"tool"`
	// Input is the argument that says most about it, such as the command or the file.
	Input string `json:"input,omitempty"`
	// State is Working, Done, Failed, or Stopped for a call that its turn left unanswered.
	State session.State `json:"state"`
	// Error is what a failed call answered.
	Error     string    `json:"error,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// Todo is an entry of an agent's task list.
type Todo struct {
	Text string `json:"text"`
	// State is Queued, Working or Done.
	State session.State `json:"state"`
}

// OpenRequest is a request in full. Characters that hide or reorder text are written as escapes, not dropped.
type OpenRequest struct {
	// Lasting is what the agent offers to allow until its session ends. For a plan, that is edits without asking.
	Lasting string `json:"lasting,omitempty"`
	// State is Blocked for a permission, and Waiting for a question.
	State session.State `json:"state"`
	// Agent is the label of the subagent that asks, or empty for the row's own request.
	Agent string `json:"agent,omitempty"`
	Tool  string `json:"tool,omitempty"`
	// Text is what is to be allowed, to be shown as it is: a command, an edit as a diff, or the tool's arguments.
	Text string `json:"text,omitempty"`
	// Plan is Markdown.
	Plan      string     `json:"plan,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	// Partial means that the whole request could not be read, so that Text may lack something.
	Partial bool      `json:"partial,omitempty"`
	At      time.Time `json:"at,omitzero"`
}

// Question is one of those that a request asks.
type Question struct {
	Header   string   `json:"header,omitempty"`
	Text     string   `json:"question"`
	Multiple bool     `json:"multiple,omitempty"`
	Options  []Option `json:"options,omitempty"`
	// OptionsOnly means that the agent takes no answer in the user's own words.
	OptionsOnly bool `json:"options_only,omitempty"`
}

// Option is an answer that a question offers.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Attempt is one try at an agent's work.
type Attempt struct {
	// ID is the task's, or the provider's for the attempt.
	ID        string        `json:"id"`
	State     session.State `json:"state"`
	Error     string        `json:"error,omitempty"`
	Tokens    int           `json:"tokens,omitempty"`
	StartedAt time.Time     `json:"started_at,omitzero"`
	EndedAt   time.Time     `json:"ended_at,omitzero"`
}

// PhaseCount is a phase with the states of its agents.
type PhaseCount struct {
	Phase
	Tally
}

// Failure is an agent of a group that failed, with its whole error.
type Failure struct {
	Agent string `json:"agent"`
	Label string `json:"label"`
	Phase string `json:"phase,omitempty"`
	Error string `json:"error,omitempty"`
}

// Bar is an agent on a timeline. StartedAt is zero if it has not begun, and EndedAt while it goes on.
type Bar struct {
	// Agent is the agent's ID.
	Agent     string        `json:"agent"`
	Label     string        `json:"label"`
	Phase     string        `json:"phase,omitempty"`
	State     session.State `json:"state"`
	StartedAt time.Time     `json:"started_at,omitzero"`
	EndedAt   time.Time     `json:"ended_at,omitzero"`
}

// SetResult takes a result that may be any JSON. A string is Markdown, null is no result, and all else is indented.
func (a *Account) SetResult(value json.RawMessage) {
	var content string
	if len(value) == 0 || json.Unmarshal(value, &content) == nil {
		if content != "" {
			a.Result, a.ResultIsJSON = text.Body(content), false
		}
		return
	}
	a.Result, a.ResultIsJSON = text.Body(text.Indented(value)), true
}

// Changes is a task's own work: how its branch differs from Base, which has all that was merged into it.
type Changes struct {
	Base       string `json:"base"`
	Commit     string `json:"commit"`
	Files      int    `json:"files"`
	Insertions int    `json:"insertions"`
	Deletions  int    `json:"deletions"`
}
