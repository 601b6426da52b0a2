package provider

import (
	"context"
	"strings"

	"muster/internal/proc"
	"muster/internal/session"
)

// The commands that a Listener's hook or plugin runs, each with the provider's name and a payload on stdin.
const (
	// BellCommand prints the BellReply for the file that changes when a message waits.
	BellCommand = "bell"
	// WakeCommand prints the message that waits, if any, which then counts as delivered.
	WakeCommand = "wake"
)

// WakeMark opens every message that wakes a parent.
const WakeMark = "[From muster, not the user]"

// DemoteWakeUp turns the event of a prompt that is really muster's message into the start of a turn that no person began.
func DemoteWakeUp(e *session.Event) {
	if e.Kind == session.Prompted && strings.HasPrefix(e.Text, WakeMark) {
		e.Kind = session.Started
		e.Text = ""
	}
}

// Listener is a provider whose agent is woken from within: it watches a bell, and fetches the message when that changes.
type Listener interface {
	// Listening returns the thread that agent has open in front of a person, or "" if it is headless.
	Listening(payload []byte, agent proc.Info) string
	// BellReply tells the hook or plugin which file to watch.
	BellReply(payload []byte, thread, bell string) ([]byte, error)
}

// Messenger is a provider whose agent is woken from outside.
type Messenger interface {
	// Shown reports whether a thread is open in front of a person, at rest or not.
	Shown(thread string, r *session.Record) bool
	// Reachable reports whether a message to a thread would run at once, and in front of a person.
	// The record is the thread's latest, and may be empty.
	Reachable(thread string, r *session.Record) bool
	Send(ctx context.Context, thread, message string) error
}
