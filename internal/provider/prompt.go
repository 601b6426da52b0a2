package provider

import (
	"context"
	_ "embed"

	"muster/internal/board"
)

// RelayCommand is the argument that makes muster pass a person's prompts to the plugin that runs it.
const RelayCommand = "relay"

// RelaySource is JavaScript that defines relay(agent, handlers), for a plugin that has Node's spawn, muster and quietly.
//
//go:embed relay.js
var RelaySource string

// Prompter is a provider whose agent has a server that takes a person's prompts. Its callers check who sends.
type Prompter interface {
	// Prompt gives a session's thread a prompt. It leaves what is typed in the pane, the mode and any open dialog as they are.
	Prompt(ctx context.Context, s *board.Session, prompt string) (board.Outcome, error)
	Interrupt(ctx context.Context, s *board.Session) error
}
