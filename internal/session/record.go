package session

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"muster/internal/proc"
)

// Origin is the agent that events come from.
type Origin struct {
	Provider Provider     `json:"provider"`
	Process  proc.Process `json:"process"`
	Machine  proc.Machine `json:"machine,omitzero"`
	// Shared means that Process is a server of many threads, and says nothing of a pane.
	Shared bool `json:"shared,omitempty"`
	// Shell means that Process is a shell, which stands in for the agent. What else it starts is no child of that agent.
	Shell bool `json:"shell,omitempty"`
	// Socket is the tmux socket in the agent's environment: where to look for its pane.
	Socket string `json:"socket,omitempty"`
	// Server is the pid of that socket's server.
	Server int `json:"server,omitempty"`
	// Farewell means that it sends Closed whenever it is quit, so that an exit without one is a crash.
	Farewell bool `json:"farewell,omitempty"`
	// Home is the agent's configuration directory.
	Home string `json:"home,omitempty"`
}

// SessionOf returns the id of the session that a thread's events belong to.
func (o Origin) SessionOf(thread string) string {
	if o.Shared {
		return string(o.Provider) + "-" + thread
	}
	return IDOf(o.Provider, o.Process)
}

// IDOf is the id of the session that a process is.
func IDOf(provider Provider, p proc.Process) string {
	return fmt.Sprintf("%s-%d-%d", provider, p.PID, p.Start)
}

// Record is what a session's events add up to. It is stored as JSON.
type Record struct {
	ID string `json:"id"`
	Origin
	// Above are the processes that were above the agent at its first event, nearest first. They lead to its pane once it has gone.
	Above []proc.Process `json:"above,omitempty"`

	Thread string `json:"thread,omitempty"`
	// Threads are all that the session has held, Thread among them.
	Threads []string `json:"threads,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// ForkedFrom is the thread, of another process, whose conversation this session took over.
	ForkedFrom string `json:"forked_from,omitempty"`
	// Transcripts are all that the session has named, the current one last.
	Transcripts []string `json:"transcripts,omitempty"`

	// Turn is the lead's own state: Idle, Working, Done or Failed.
	Turn     State     `json:"turn"`
	TurnAt   time.Time `json:"turn_at,omitzero"`
	TurnID   string    `json:"turn_id,omitempty"`
	PromptAt time.Time `json:"prompt_at,omitzero"`
	Ended    bool      `json:"ended,omitempty"`
	// Quit means that it was the user who ended the session.
	Quit bool `json:"quit,omitempty"`
	// WorkAt is when the latest stretch of work began, which may span several turns while agents work in the background.
	WorkAt time.Time `json:"work_at,omitzero"`
	// Interrupted means that the user stopped a turn, and has sent no prompt since.
	Interrupted bool `json:"interrupted,omitempty"`

	Title     string    `json:"title,omitempty"`
	Preview   string    `json:"preview,omitempty"`
	Model     string    `json:"model,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`

	// Returned means that Preview is of a tool call that has ended.
	Returned bool `json:"returned,omitempty"`

	// Context and Usage are the thread's, as far as events state them.
	Context Context `json:"context,omitzero"`
	Usage   Usage   `json:"usage,omitzero"`

	// Access is what the lead may do itself, and so the most that it may delegate.
	Access Access `json:"access,omitempty"`
	// Mode is its provider's own word for that, and Limits are the flags on its command line that narrow it.
	Mode   string   `json:"mode,omitempty"`
	Limits []string `json:"limits,omitempty"`
	// Stage is set on a record that muster keeps for an agent that it has started, until that has one of its own.
	Stage Stage `json:"stage,omitempty"`

	Requests  []Request  `json:"asks,omitempty"`
	Subagents []Subagent `json:"children,omitempty"`
	Launches  []Launch   `json:"launches,omitempty"`
	Private   Private    `json:"private"`
}

// Stage is how far muster has come with an agent that it starts.
type Stage string

// The stages.
const (
	Preparing Stage = "preparing"
	Starting  Stage = "starting"
)

// Request is an open request for permission, or a question.
type Request struct {
	// ID is set if an event will name this request when it is answered.
	ID string `json:"id,omitempty"`
	// Agent is the subagent that asked, or empty for the lead.
	Agent string    `json:"agent,omitempty"`
	State State     `json:"state"`
	Text  string    `json:"text,omitempty"`
	At    time.Time `json:"at"`
}

// OwnDialog is the ID of a request that only the pane's text tells of, such as for trust in a folder.
const OwnDialog = "own-dialog"

// Subagent is an agent that the lead started by itself, outside any run. Until it
// has a Label it may yet turn out to belong to one.
type Subagent struct {
	ID         string    `json:"id"`
	Type       string    `json:"type,omitempty"`
	Label      string    `json:"label,omitempty"`
	State      State     `json:"state,omitempty"`
	Preview    string    `json:"preview,omitempty"`
	Model      string    `json:"model,omitempty"`
	Tokens     int       `json:"tokens,omitempty"`
	Context    Context   `json:"context,omitzero"`
	Usage      Usage     `json:"usage,omitzero"`
	Transcript string    `json:"transcript,omitempty"`
	TurnID     string    `json:"turn_id,omitempty"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	UpdatedAt  time.Time `json:"updated_at,omitzero"`
}

// Launch is the evidence that a session started, or resumed, a run.
type Launch struct {
	RunID string `json:"run_id"`
	// TaskID is the provider's id for this launch of the run.
	TaskID string    `json:"task_id"`
	Name   string    `json:"name,omitempty"`
	Phases []string  `json:"phases,omitempty"`
	Dir    string    `json:"dir,omitempty"`
	Script string    `json:"script,omitempty"`
	At     time.Time `json:"at"`
	// Resumed means that the run's files also hold what an earlier launch wrote.
	Resumed bool `json:"resumed,omitempty"`
	// Over means that the lead has said that the run no longer goes on.
	Over bool `json:"over,omitempty"`
	// Report is what the lead's events have told of the run, in its provider's own form. Not every run has files.
	Report Private `json:"report,omitempty"`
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
	c.Threads = slices.Clone(r.Threads)
	c.Transcripts = slices.Clone(r.Transcripts)
	c.Requests = slices.Clone(r.Requests)
	c.Subagents = slices.Clone(r.Subagents)
	c.Launches = slices.Clone(r.Launches)
	return &c
}

// WithoutRequests returns the record without the requests that are known to be closed. It never changes r.
func (r *Record) WithoutRequests(closed func(Request) bool) *Record {
	if !slices.ContainsFunc(r.Requests, closed) {
		return r
	}
	c := *r
	c.Requests = slices.DeleteFunc(slices.Clone(r.Requests), closed)
	return &c
}

// MayLeaveOutcome reports whether a session would, if it has exited, leave something for the user to see.
func (r *Record) MayLeaveOutcome() bool {
	quit := r.Ended && r.Quit
	return !quit && (r.Turn != Idle || len(r.Launches) > 0) && time.Since(r.UpdatedAt) < Linger
}

// HasConversation reports whether its thread has had a prompt, without which no agent stores one.
func (r *Record) HasConversation() bool {
	return r.Thread != "" && (r.Title != "" || r.Turn != Idle || !r.WorkAt.IsZero())
}

// TookUp reports whether the session has resumed the conversation that another one left.
func (r *Record) TookUp(earlier *Record) bool {
	if r.ID == earlier.ID || r.Provider != earlier.Provider || !slices.Contains(r.Threads, earlier.Thread) {
		return false
	}
	return r.StartedAt.After(earlier.UpdatedAt) || r.Thread == earlier.Thread && r.UpdatedAt.After(earlier.UpdatedAt)
}

// ResumableFor is how long a session that was cut off stays on the board.
const ResumableFor = 14 * 24 * time.Hour

// Linger is how long an exited session stays for the sake of its groups.
const Linger = 24 * time.Hour

// Private is what a provider keeps in an event or a record for itself. No other package looks inside.
type Private = json.RawMessage

// Pack makes a Private of a provider's struct.
func Pack[T any](value T) Private {
	if reflect.ValueOf(value).IsZero() {
		return nil
	}
	data, _ := json.Marshal(value) // Providers keep only plain data.
	if string(data) == "{}" {
		return nil
	}
	return data
}

// Unpack undoes Pack. What is missing or unreadable comes out empty.
func Unpack[T any](private Private) T {
	var value T
	if len(private) > 0 {
		_ = json.Unmarshal(private, &value)
	}
	return value
}
