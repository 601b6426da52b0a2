package provider

import (
	"context"

	"muster/internal/board"
	"muster/internal/session"
)

// AskCommand is the argument that makes muster a Holder's waiting hook.
const AskCommand = "ask"

// Asked is a request as its agent states it. Its texts are not yet harmless.
type Asked struct {
	// ID is the agent's own name for the request, if it has one.
	ID string `json:"id,omitempty"`
	// Agent is the thread of the subagent that asks, or empty for the lead.
	Agent string `json:"agent,omitempty"`
	// Request needs its State. It is Partial if it lacks anything that an answer would allow.
	Request board.OpenRequest `json:"request"`
	// Why, if set, is a sentence that says why only the pane can answer this one.
	Why string `json:"why,omitempty"`
	// NoReason means that the agent takes no words with a denial.
	NoReason bool `json:"no_reason,omitempty"`
}

// Answerer is a provider whose agent has a server, through which a dashboard reads and answers requests.
// Its callers check the settings, who answers, that the request is still what was shown, and that the answer fits.
type Answerer interface {
	// Pending lists the open requests of a session and its subagents, oldest first, each with an ID.
	// An error says, in a clause for the user, why the session is out of reach.
	Pending(ctx context.Context, s *board.Session) ([]Asked, error)
	// Answer answers the request that has that ID and content, or returns board.ErrRequestGone.
	Answer(ctx context.Context, s *board.Session, asked Asked, a board.Answer) error
}

// Holder is a provider whose agent runs `muster ask PROVIDER` for each request, with a payload on stdin.
// That waits for a dashboard's answer, and prints the decision. With no answer it prints nothing.
// It ends on SIGTERM, with its agent, and when the request is no longer open.
type Holder interface {
	// Hold reads a payload. It returns nil if the hook must not wait.
	Hold(payload []byte, from session.Origin) (*Held, error)
	// WhyNotHeld is a sentence that says why no hook waits for a request of a session's lead, or of the subagent with that thread.
	WhyNotHeld(s *board.Session, agent string) string
}

// Held is a request for which a hook waits.
type Held struct {
	Asked
	// Thread is the lead's. It names the session of an agent that serves many.
	Thread string
	// Open, if set, is asked several times a second, and before an answer is taken.
	Open func() bool
	// Decision is what the hook prints for an answer, which fits the request.
	Decision func(a board.Answer) ([]byte, error)
	// Settled, if set, is recorded with a decision, for an agent that fires no event until the call has ended.
	Settled *session.Event
}
