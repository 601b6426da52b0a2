// Package relay carries a person's prompt into an agent that takes one only from a plugin of its own.
//
// The plugin runs `muster relay PROVIDER` for as long as it lives, which is Serve. That waits on a private socket, prints each
// Order as a line of JSON, and reads the plugin's replies from stdin. Give and Ring are the other end. Neither side polls.
package relay

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/socket"
	"muster/internal/store"
	"muster/internal/text"
)

// Kind says what an order asks for.
type Kind string

// The kinds of order. Only a person gives the first two. A ring only has the plugin look for a message from muster.
const (
	Prompt    Kind = "prompt"
	Interrupt Kind = "interrupt"
	ring      Kind = "ring"
)

// Order is what a plugin is asked to do. It refuses unless Thread is the conversation that it has open.
type Order struct {
	ID     int    `json:"id"`
	Kind   Kind   `json:"kind"`
	Thread string `json:"thread,omitempty"`
	Text   string `json:"text,omitempty"`
}

// reply is what became of an order. After board.Queued another may follow.
type reply struct {
	ID      int           `json:"id"`
	Outcome board.Outcome `json:"outcome"`
	Reason  string        `json:"reason,omitempty"`
}

// ErrNobody means that no plugin of the agent's is listening.
var ErrNobody = errors.New("no plugin of muster's is listening")

func nameOf(agent proc.Process) string { return fmt.Sprint("relay ", agent.PID, " ", agent.Start) }

// Give has an agent's plugin carry an order out. The error is board.ErrUnconfirmed if it may have done so.
func Give(ctx context.Context, s store.Store, agent proc.Process, order Order) (board.Outcome, error) {
	refusal := ErrNobody
	// A server loads its plugin once for each project, and each refuses the others' threads.
	for _, path := range socket.List(s, nameOf(agent)) {
		link, err := socket.Dial(ctx, path)
		if err != nil {
			continue
		}
		link.Allow(2 * replyWait)
		var r reply
		err = errors.Join(link.Send(order), link.Receive(&r))
		_ = link.Close()
		switch {
		case err != nil || r.Outcome == "":
			return "", board.ErrUnconfirmed
		case r.Outcome != board.Refused:
			return r.Outcome, nil
		}
		refusal = errors.New(text.Line(r.Reason))
	}
	return "", refusal
}

// Ring tells an agent's plugin, if it has one, that a message waits.
func Ring(ctx context.Context, s store.Store, agent proc.Process) {
	for _, path := range socket.List(s, nameOf(agent)) {
		if link, err := socket.Dial(ctx, path); err == nil {
			_ = link.Send(Order{Kind: ring}) // The bell is rung again while the message waits.
			_ = link.Close()
		}
	}
}
