package board

import (
	"fmt"
	"slices"
	"time"
)

// Process identifies a process for all time: pids are reused, start times are not.
type Process struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
}

// Server identifies a tmux server. A restart keeps the socket and changes the pid.
type Server struct {
	Socket string `json:"socket"`
	PID    int    `json:"pid"`
}

// Record is what a session's events add up to. It is stored as JSON.
type Record struct {
	ID       string   `json:"id"`
	Provider Provider `json:"provider"`
	Process  Process  `json:"process"`
	Machine  Machine  `json:"machine,omitzero"`
	// Shared means that Process is a server of many threads, and says nothing of a pane.
	Shared bool `json:"shared,omitempty"`
	// Socket is the tmux socket in the agent's environment: where to look for its pane.
	Socket string `json:"socket,omitempty"`
	// Home is the agent's configuration directory.
	Home string `json:"home,omitempty"`
	// Whole means that the record has seen every event since the process began.
	Whole bool `json:"whole,omitempty"`

	Thread string `json:"thread,omitempty"`
	// Threads are all that the session has held, Thread among them.
	Threads []string `json:"threads,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Transcripts are all that the session has named, the current one last.
	Transcripts []string `json:"transcripts,omitempty"`

	// Turn is the lead agent's own state: Idle, Working, Done or Failed.
	Turn   State     `json:"turn"`
	TurnAt time.Time `json:"turn_at,omitzero"`
	TurnID string    `json:"turn_id,omitempty"`
	// Rest is what the turn would amount to if the agent fell idle now.
	Rest State `json:"rest,omitempty"`
	// Before is Turn as it was before the latest prompt.
	Before   State     `json:"before,omitempty"`
	PromptAt time.Time `json:"prompt_at,omitzero"`
	Ended    bool      `json:"ended,omitempty"`

	Title     string    `json:"title,omitempty"`
	Preview   string    `json:"preview,omitempty"`
	Model     string    `json:"model,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`

	// Access is what the lead may do itself, and so the most that it may delegate.
	Access Access `json:"access,omitempty"`
	// Calls are the latest calls of muster's tools, which a subagent may make with other access.
	Calls []Call `json:"calls,omitempty"`

	Asks     []Ask    `json:"asks,omitempty"`
	Children []Child  `json:"children,omitempty"`
	Launches []Launch `json:"launches,omitempty"`
	// Spawns are subagents that were asked for and have no id yet.
	Spawns []Child `json:"spawns,omitempty"`
	// Failures are the workflow agents that an API error ended.
	Failures []string `json:"failures,omitempty"`
}

// Call is a tool call with its caller's access.
type Call struct {
	ID     string `json:"id"`
	Access Access `json:"access"`
}

// Ask is an open permission prompt or question.
type Ask struct {
	// ID is set if an event will name this ask when it is answered.
	ID string `json:"id,omitempty"`
	// Agent is the child that asked, or empty for the lead.
	Agent string    `json:"agent,omitempty"`
	State State     `json:"state"`
	Text  string    `json:"text,omitempty"`
	At    time.Time `json:"at"`
	// Early means that the hook ran before Claude's session file said "waiting".
	Early bool `json:"early,omitempty"`
}

// Child is an ordinary subagent. Until it has a Label it may yet turn out to
// be a workflow's agent.
type Child struct {
	ID         string    `json:"id"`
	Type       string    `json:"type,omitempty"`
	Label      string    `json:"label,omitempty"`
	State      State     `json:"state,omitempty"`
	Preview    string    `json:"preview,omitempty"`
	Model      string    `json:"model,omitempty"`
	Tokens     int       `json:"tokens,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	TurnID     string    `json:"turn_id,omitempty"`
	Rest       State     `json:"rest,omitempty"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	UpdatedAt  time.Time `json:"updated_at,omitzero"`
}

// Launch is the evidence that a session started, or resumed, a workflow run.
type Launch struct {
	RunID  string    `json:"run_id"`
	TaskID string    `json:"task_id"`
	Name   string    `json:"name,omitempty"`
	Phases []string  `json:"phases,omitempty"`
	Dir    string    `json:"dir,omitempty"`
	Script string    `json:"script,omitempty"`
	At     time.Time `json:"at"`
	// Resumed means that the journal also holds lines of an earlier launch.
	Resumed bool `json:"resumed,omitempty"`
	// Over means that Claude no longer counts the run among its tasks.
	Over bool `json:"over,omitempty"`
}

// WorkflowID is the id of the group that a run is drawn as.
func WorkflowID(runID string) string { return "claude-workflow:" + runID }

// SessionID is the id of the session that a process is.
func SessionID(provider Provider, p Process) string {
	return fmt.Sprintf("%s-%d-%d", provider, p.PID, p.Start)
}

// Transcript returns the current transcript's path, if there is one.
func (r *Record) Transcript() string {
	if len(r.Transcripts) == 0 {
		return ""
	}
	return r.Transcripts[len(r.Transcripts)-1]
}

// Clone returns a copy that can be changed without touching the original.
func (r *Record) Clone() *Record {
	c := *r
	c.Transcripts, c.Failures = slices.Clone(r.Transcripts), slices.Clone(r.Failures)
	c.Children, c.Spawns = slices.Clone(r.Children), slices.Clone(r.Spawns)
	c.Threads, c.Calls = slices.Clone(r.Threads), slices.Clone(r.Calls)
	c.Asks, c.Launches = slices.Clone(r.Asks), slices.Clone(r.Launches)
	return &c
}
