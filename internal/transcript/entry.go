// Package transcript reads the end of a conversation, in any agent's format, at a cost that does not grow with the file.
//
// A provider supplies a Format, which turns a line into Entries. Read folds those into a Story.
// Append keeps a capped transcript for an agent that has none that muster can read.
package transcript

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// Kind is what an entry records.
type Kind string

// The kinds of entry.
const (
	// Prompted: a person, or the agent's parent, gave it Text.
	Prompted Kind = "prompted"
	// Joined: a person added Text to the turn under way.
	Joined Kind = "joined"
	// Said: the agent wrote Text.
	Said Kind = "said"
	// Called: it called Tool with Args.
	Called Kind = "called"
	// Returned: the call with that ID ended. Text is its error, if it Failed.
	Returned Kind = "returned"
	// Asked: it asked the user, apart from a call. Request is whole, and ID is the one in the session's record.
	Asked Kind = "asked"
	// Listed: it replaced its task list with Todos.
	Listed Kind = "listed"
	// Ended: its turn ended. Text is the error, if it Failed.
	Ended Kind = "ended"
)

// Entry is one thing that a transcript records. Its texts are as the agent wrote them, and not yet harmless.
type Entry struct {
	Kind   Kind            `json:"kind"`
	At     time.Time       `json:"at,omitzero"`
	ID     string          `json:"id,omitempty"`
	Text   string          `json:"text,omitempty"`
	Failed bool            `json:"failed,omitempty"`
	Tool   string          `json:"tool,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	// Call is the ID of the call that a request is about, if Request tells only pieces of its command.
	Call string `json:"call,omitempty"`
	// Dir is where the agent was, for short paths.
	Dir     string             `json:"dir,omitempty"`
	Todos   []board.Todo       `json:"todos,omitempty"`
	Request *board.OpenRequest `json:"request,omitempty"`
}

// Format is how one kind of transcript is read.
type Format struct {
	// Entries returns what a line records, in order. A line that makes no sense records nothing.
	Entries func(line []byte) []Entry
	// MayHold, if set, tells cheaply whether a line may hold an entry that is Prompted or Listed.
	// Far from the end, no other line is parsed.
	MayHold func(line []byte, kind Kind) bool
}

// Source is a conversation's transcript.
type Source struct {
	Format
	// Paths are the files that may hold a part of it, oldest first.
	Paths []string
}

// Todo makes an entry of a task list from a status as the agents spell it.
func Todo(content, status string) board.Todo {
	states := map[string]session.State{"in_progress": session.Working, "completed": session.Done, "cancelled": session.Stopped}
	return board.Todo{Text: text.Line(content), State: cmp.Or(states[status], session.Queued)}
}

// List makes the entry for a call that replaces the task list. The agents' tools agree on its form, but for two names.
func List(args json.RawMessage) Entry {
	type item struct{ Content, Step, Status string }
	list, _ := lenient.Decode[struct{ Todos, Plan []item }](args)
	e := Entry{Kind: Listed}
	for _, todo := range slices.Concat(list.Todos, list.Plan) {
		e.Todos = append(e.Todos, Todo(cmp.Or(todo.Content, todo.Step), todo.Status))
	}
	return e
}
