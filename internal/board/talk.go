package board

import (
	"cmp"
	"errors"

	"muster/internal/session"
)

// Outcome is what an agent's channel has said of a prompt.
type Outcome string

// Queued means that the prompt waits behind a turn.
const (
	Sent    Outcome = "sent"
	Queued  Outcome = "queued"
	Refused Outcome = "refused"
)

// ErrUnconfirmed is the one failure after which a prompt may have arrived.
var ErrUnconfirmed = errors.New("the agent did not say whether it took it; look at its pane before you send it again")

// Delivery is what became of a prompt, and the document that `muster send --json` prints.
type Delivery struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Buffered means that a refused prompt is in tmux's latest buffer, to be pasted into Pane.
	Buffered bool   `json:"buffered,omitempty"`
	Pane     string `json:"pane,omitempty"`
	// Resumed means that its session was resumed to take it, and Task is the follow-up that it has started.
	Resumed bool   `json:"resumed,omitempty"`
	Task    string `json:"taskId,omitempty"`
}

// Talker sends a person's words to agents. Send and Interrupt may take a moment, and any goroutine may call them.
type Talker interface {
	// Send gives a prompt to the conversation that a row had when it was shown, and to no other.
	Send(s Subject, prompt string) Delivery
	// Interrupts reports, at once, whether an agent is of a kind whose turn can be ended.
	Interrupts(s *Session) bool
	Interrupt(s *Session) error
}

// IsTask reports whether the row is a delegated task's.
func (s Subject) IsTask() bool { return s.Agent != nil && s.Agent.Task != "" }

// WhyDeaf says why a row can be given no prompt, or is "". A group's and a subagent's go to their session.
func (s Subject) WhyDeaf() string {
	switch {
	case s.Card.Host != "":
		return "this agent runs on " + s.Card.Host
	case s.IsTask() && (s.Agent.State == session.Working || s.Agent.State == session.Queued):
		return "this task has yet to end; wait, or stop it first"
	case s.IsTask():
		return ""
	case s.Session.StandIn:
		return "no agent is known of this thread"
	case s.Session.Machine != "":
		return "this agent runs on another machine or in a sandbox"
	}
	return ""
}

// DraftName names the draft of a prompt for the row's conversation.
func (s Subject) DraftName() string {
	if s.IsTask() {
		return DraftFor(cmp.Or(s.Agent.Thread, s.Agent.Task))
	}
	return DraftFor(cmp.Or(s.Session.Thread, s.Session.ID))
}

// DraftFor names the draft of a prompt for a thread.
func DraftFor(thread string) string { return "to " + thread }
