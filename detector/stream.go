package detector

import (
	"cmp"
	"slices"

	"muster/internal/board"
)

const maxDenied = 50

// Stream is what a headless agent's JSON output has said so far.
type Stream struct {
	Provider board.Provider
	// Dir is where the agent runs, for short paths.
	Dir                    string
	Thread, Model, Preview string
	Tokens                 int
	Denied                 []string
	// Answer is the last words, whole. They are final only if Ended is set.
	Answer, Failure string
	Ended           bool
}

// Read takes in one line. A line that makes no sense changes nothing.
func (s *Stream) Read(line []byte) {
	switch s.Provider {
	case board.Claude:
		s.claude(line)
	case board.Codex:
		s.codex(line)
	case board.OpenCode:
		s.opencode(line)
	}
}

// Deny notes a refused tool call, once.
func (s *Stream) Deny(call string) {
	if call = board.Text(call); call != "" && len(s.Denied) < maxDenied && !slices.Contains(s.Denied, call) {
		s.Denied = append(s.Denied, call)
	}
}

func (s *Stream) say(text string) { s.Answer, s.Preview = text, cmp.Or(board.Text(text), s.Preview) }
