package indexer

import (
	"bytes"
	"cmp"
	"path/filepath"
	"time"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
)

// codexSession follows a Codex thread's transcripts. An API error fires no
// hook, in the thread or in a subagent; only a transcript shows it.
type codexSession struct {
	hooksOnly
	lead     codexTranscript
	children map[string]*codexTranscript
	thread   string
	index    disk.Tail
	name     string

	record   *board.Record
	activity map[string]board.Activity
}

func (s *codexSession) refresh(o board.Observed) {
	if !o.Alive || o.Thread != s.thread {
		*s = codexSession{thread: o.Thread}
	}
	if s.record = o.Record; !o.Alive {
		return
	}
	s.readName(filepath.Join(o.Home, "session_index.jsonl"))
	if s.lead.read(o.Transcript()); o.Turn == board.Working && s.lead.ended(o.TurnID, o.UpdatedAt) {
		s.record = o.Clone()
		state := s.lead.End
		if state == board.Stopped {
			state = board.Idle
		}
		s.record.Apply(board.Event{Kind: board.Finished, State: state, Text: s.lead.Preview, At: board.Latest(s.lead.UpdatedAt, o.UpdatedAt)})
	}
	children := make(map[string]*codexTranscript, len(o.Children))
	s.activity = make(map[string]board.Activity, len(o.Children))
	for _, c := range o.Children {
		t := cmp.Or(s.children[c.ID], &codexTranscript{})
		t.read(c.Transcript)
		seen := t.Activity
		if seen.Final = t.ended(c.TurnID, c.UpdatedAt); !seen.Final {
			seen.End = ""
		}
		children[c.ID], s.activity[c.ID] = t, seen
	}
	s.children = children
}

// readName finds the thread's latest name in the index of all threads.
func (s *codexSession) readName(path string) {
	type entry struct {
		ID   string `json:"id"`
		Name string `json:"thread_name"`
	}
	_ = s.index.Backward(path, disk.Reader{Line: func(line []byte) bool {
		if !bytes.Contains(line, []byte(s.thread)) {
			return true
		}
		e, _ := detector.Decode[entry](line)
		if e.ID == s.thread {
			s.name = board.Text(e.Name)
		}
		return e.ID != s.thread
	}})
}

func (s *codexSession) describe(o *board.Observed) {
	o.Record, o.Activity, o.Name, o.Terminal = s.record, s.activity, s.name, s.lead.terminal
}

type codexTranscript struct {
	board.Activity
	tail           disk.Tail
	turn           string
	head, terminal bool
}

// ended reports whether the transcript closes the turn that the hooks last spoke of, or a later one.
func (t *codexTranscript) ended(turn string, hookAt time.Time) bool {
	return t.End != "" && (t.turn == turn || t.UpdatedAt.After(hookAt))
}

func (t *codexTranscript) read(path string) {
	if !t.head {
		var head disk.Tail
		_ = head.Forward(path, disk.Reader{Line: func(line []byte) bool {
			row, _ := detector.Decode[detector.CodexRow](line)
			t.head, t.Label, t.terminal = true, row.Label(), row.Payload.Originator == "codex-tui"
			return false
		}})
	}
	marked, counted, rows := false, false, 0
	// A transcript that is missing or unreadable leaves the hooks' word standing.
	_ = t.tail.Backward(path, disk.Reader{Line: func(line []byte) bool {
		row, _ := detector.Decode[detector.CodexRow](line)
		if state, text := row.Turn(); state != "" && !marked {
			marked, t.turn, t.End, t.Preview, t.UpdatedAt = true, row.Payload.Turn, state, text, row.At.Time
			if state == board.Working {
				t.End = ""
			}
		}
		if tokens := row.Payload.Info.Total.Tokens; tokens > 0 && !counted {
			counted, t.Tokens = true, tokens
		}
		if rows++; rows == tailRows && !marked {
			// So many rows with no ending among them belong to a turn under way.
			t.End = ""
		}
		return rows < tailRows && (!marked || !counted)
	}})
}
