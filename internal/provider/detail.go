package provider

import (
	"encoding/json"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/transcript"
)

// Transcriber is a provider whose conversations leave transcripts that muster can read.
type Transcriber interface {
	// Transcript says where a conversation is written, and in what format.
	Transcript(c Conversation) transcript.Source
}

// Conversation is a session's lead, or one of its agents.
type Conversation struct {
	Record *session.Record
	// Agent is the thread of a subagent or of a run's agent, or empty for the lead. Run is the id of that run.
	Agent, Run string
}

// Reporter is a provider that has no such transcripts. The hook keeps a capped one for it, from its payloads.
type Reporter interface {
	// Report returns what a payload adds to the transcripts, by thread. The caller fills in the times.
	Report(payload []byte) map[string][]transcript.Entry
}

// OutputTranscriber is a Child whose output tells of its tool calls.
type OutputTranscriber interface {
	OutputFormat() transcript.Format
}

// TodoKeeper is a provider that keeps a session's task list outside its transcript.
type TodoKeeper interface {
	Todos(r *session.Record) []board.Todo
}

// RunKeeper is a provider whose runs' files tell more than the board shows.
type RunKeeper interface {
	// RunEnding returns what a run left when it ended, or why that cannot be read.
	RunEnding(r *session.Record, runID string) (RunEnding, error)
	// RunAgent returns what a run has noted of one of its agents so far.
	RunAgent(c Conversation) RunAgent
}

// RunEnding is how a run ended. Its texts are not yet harmless.
type RunEnding struct {
	Result json.RawMessage
	Error  string
	Logs   []string
	// Errors are the agents', by thread.
	Errors map[string]string
}

// RunAgent is what a run has noted of an agent.
type RunAgent struct {
	Result json.RawMessage
	// Earlier are the threads of the attempts before the current one, oldest first.
	Earlier []string
}
