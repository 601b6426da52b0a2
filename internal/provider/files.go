package provider

import (
	"encoding/json"

	"muster/detector"
	"muster/internal/join"
	"muster/internal/session"
)

// Follower reads one session's files. One goroutine owns it.
type Follower interface {
	// Refresh brings the follower up to date with the files, or as far as is quick.
	Refresh(o join.Observed) Following
	// Count follows a Refresh, unless only states are wanted. It adds up usage as far as is quick, and reports whether there is more.
	Count() (behind bool)
	// Describe adds to o what the last Refresh found. It does no I/O.
	Describe(o *join.Observed)
}

// Following says when a follower next needs a Refresh, besides the periodic check.
type Following struct {
	// Watch are the paths whose changes should show at once.
	Watch []string
	// Behind means that there is more to read already.
	Behind bool
}

// Discovery finds the sessions that no hook has reported. One goroutine owns it.
type Discovery interface {
	// Dir is the folder whose changes can mean a new session.
	Dir() string
	// Refresh looks again, and returns the sessions that are not among those known. changed means that Dir has raised an event.
	Refresh(known []join.Observed, changed bool) []join.Observed
	// Forget drops an exited session that has nothing left on the board.
	Forget(id string)
}

// Conversation is a session's lead, or one of its agents.
type Conversation struct {
	Record *session.Record
	// Agent is the thread of a subagent or of a run's agent, or empty for the lead. Run is the id of that run.
	Agent, Run string
}

// Runs reads the workflows that an agent runs by itself.
type Runs interface {
	// FollowRun returns a follower of one launch, which has read nothing yet.
	FollowRun() detector.Follower
	// RunFiles lists those whose change is news of a run that was left without a final word.
	RunFiles(l session.Launch, owner *session.Record) []string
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
