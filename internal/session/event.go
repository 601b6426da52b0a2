package session

import "time"

// Kind is what happened, in words that fit every provider.
type Kind string

// The kinds of event. Each concerns the subagent named by Event.Agent, if any, and otherwise the lead.
// A provider may have kinds of its own, which its Fold turns into these.
const (
	// Opened: the process began.
	Opened Kind = "opened"
	// Switched: the process took up another thread.
	Switched Kind = "switched"
	// Cleared: the process began a new thread, which keeps the groups of the last.
	Cleared Kind = "cleared"
	// Closed: the process is leaving.
	Closed Kind = "closed"
	// Noted: only the descriptive fields, and the preview of work under way, are news.
	Noted Kind = "noted"
	// Prompted: a person began a turn, with Text.
	Prompted Kind = "prompted"
	// Started: a subagent began, or the lead says that it is busy.
	Started Kind = "started"
	// Progressed: a tool call began or ended; Text is the new preview, if any.
	Progressed Kind = "progressed"
	// Asked: a request for permission (State Blocked) or a question (State Waiting) opened.
	Asked Kind = "asked"
	// Answered: the request with that RequestID closed.
	Answered Kind = "answered"
	// Finished: the turn or the subagent ended in State, with the last words in Text.
	Finished Kind = "finished"
)

// Event is one thing that an agent reported. Empty fields carry no news.
type Event struct {
	Kind      Kind      `json:"kind"`
	At        time.Time `json:"at"`
	State     State     `json:"state,omitempty"`
	Text      string    `json:"text,omitempty"`
	RequestID string    `json:"ask_id,omitempty"`
	TurnID    string    `json:"turn_id,omitempty"`

	// Returned means that a tool call has ended. Call is its preview, where the agent says which one.
	Returned bool   `json:"returned,omitempty"`
	Call     string `json:"call,omitempty"`

	Thread     string  `json:"thread,omitempty"`
	Dir        string  `json:"dir,omitempty"`
	Transcript string  `json:"transcript,omitempty"`
	Model      string  `json:"model,omitempty"`
	Title      string  `json:"title,omitempty"`
	Tokens     int     `json:"tokens,omitempty"`
	Access     Access  `json:"access,omitempty"`
	Mode       string  `json:"mode,omitempty"`
	Context    Context `json:"context,omitzero"`
	// Usage is the total so far.
	Usage Usage `json:"usage,omitzero"`

	Agent           string `json:"agent,omitempty"`
	AgentType       string `json:"agent_type,omitempty"`
	AgentTranscript string `json:"agent_transcript,omitempty"`
	// InRun means that Agent is known to belong to a run, whose own files tell of it.
	InRun bool `json:"in_workflow,omitempty"`

	// Quit is set on Closed if the user asked for it.
	Quit bool `json:"quit,omitempty"`

	// ForkedFrom is set when the session opens with the conversation of another process's thread.
	ForkedFrom string `json:"forked_from,omitempty"`

	// Launch is a run that the lead has just started.
	Launch *Launch `json:"launch,omitempty"`
	// Private is for the provider's own Fold.
	Private Private `json:"private,omitempty"`
}
