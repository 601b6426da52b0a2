package board

import "time"

// Kind is what happened, in words that fit every provider.
type Kind string

// The kinds of event. Each concerns the child named by Event.Agent, if any,
// and otherwise the lead.
const (
	// Opened: the process began.
	Opened Kind = "opened"
	// Switched: the process took up a new thread. Unless that is a Peer, it continues the last.
	Switched Kind = "switched"
	// Closed: the process is leaving.
	Closed Kind = "closed"
	// Noted: only the descriptive fields, and the preview of work under way, are news.
	Noted Kind = "noted"
	// Prompted: a person began a turn, with Text.
	Prompted Kind = "prompted"
	// Notified: the end of the background tasks in Tasks began a turn.
	Notified Kind = "notified"
	// Started: a child began, or the lead says that it is busy.
	Started Kind = "started"
	// Progressed: a tool call began or ended; Text is the new preview, if any.
	Progressed Kind = "progressed"
	// Asked: a prompt (State Blocked) or a question (State Waiting) opened.
	Asked Kind = "asked"
	// Answered: the ask with that AskID closed.
	Answered Kind = "answered"
	// Rested: the agent fell idle, and does not say how its turn ended.
	Rested Kind = "rested"
	// Finished: the turn or the child ended in State.
	Finished Kind = "finished"
	// Compacted: a compaction that a person asked for has ended.
	Compacted Kind = "compacted"
)

// Event is one thing that an agent reported. Empty fields carry no news.
type Event struct {
	Kind   Kind      `json:"kind"`
	At     time.Time `json:"at"`
	State  State     `json:"state,omitempty"`
	Text   string    `json:"text,omitempty"`
	Early  bool      `json:"early,omitempty"`
	AskID  string    `json:"ask_id,omitempty"`
	TurnID string    `json:"turn_id,omitempty"`
	// Rest is what a Rested event would mean from now on: Done, or Idle for a turn cut short.
	Rest State `json:"rest,omitempty"`

	Thread     string `json:"thread,omitempty"`
	Dir        string `json:"dir,omitempty"`
	Transcript string `json:"transcript,omitempty"`
	Model      string `json:"model,omitempty"`
	Title      string `json:"title,omitempty"`
	Tokens     int    `json:"tokens,omitempty"`
	Access     Access `json:"access,omitempty"`
	// Call is the id of a call of one of muster's own tools.
	Call string `json:"call,omitempty"`
	// Peer means that the process can run Thread alongside other threads.
	Peer bool `json:"peer,omitempty"`

	Agent           string `json:"agent,omitempty"`
	AgentType       string `json:"agent_type,omitempty"`
	AgentTranscript string `json:"agent_transcript,omitempty"`
	// InWorkflow means that Agent is known to belong to a workflow run.
	InWorkflow bool `json:"in_workflow,omitempty"`

	// Launch is a workflow run that the lead has just started.
	Launch *Launch `json:"launch,omitempty"`
	// Spawn is a subagent that the lead asked for. It has an ID once it runs.
	Spawn *Child `json:"spawn,omitempty"`
	// Tasks, on a Finished event with Listed set, are all that run on in the background.
	Tasks  []Child `json:"tasks,omitempty"`
	Listed bool    `json:"listed,omitempty"`
}
