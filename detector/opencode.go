package detector

import (
	"cmp"

	"muster/internal/board"
)

// OpenCodeTokens is a token count. Input leaves out what was cached.
type OpenCodeTokens struct {
	Input, Output, Reasoning int
	Cache                    struct{ Read, Write int }
}

// Total adds the kinds up.
func (t OpenCodeTokens) Total() int {
	return t.Input + t.Output + t.Reasoning + t.Cache.Read + t.Cache.Write
}

// OpenCodeError is an error of either line.
type OpenCodeError struct {
	Name, Type, Message string
	Data                struct{ Message string }
}

// Text says what went wrong.
func (e OpenCodeError) Text() string {
	return board.Text(cmp.Or(e.Data.Message, e.Message, e.Name, e.Type))
}

// OpenCodePart is a piece of a message.
type OpenCodePart struct {
	Type, Text, Tool, Reason string
	Session                  string `json:"sessionID"`
	Synthetic                bool
	// Only the assistant's text has a Time.
	Time   *struct{}
	Tokens OpenCodeTokens
	State  struct {
		Status, Error string
		Input         ToolInput
	}
}
