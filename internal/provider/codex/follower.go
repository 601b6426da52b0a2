package codex

import (
	"bytes"
	"cmp"
	"path/filepath"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

// tailRows bounds the search for a transcript's latest turn.
const tailRows = 200

// follower follows a thread's transcripts. An API error fires no hook, in the
// thread or in a subagent; only a transcript shows it. Nor does a turn that goes
// on because one of the user's own hooks has refused its stop.
type follower struct {
	store     store.Store
	thread    string
	lead      transcriptReader
	subagents map[string]*transcriptReader
	index     disk.Tail
	name      string

	record   *session.Record
	activity map[string]join.Activity
}

// NewFollower implements Spec.NewFollower.
func (Provider) NewFollower(s store.Store) provider.Follower { return &follower{store: s} }

func (f *follower) Refresh(o join.Observed) provider.Following {
	if !o.Alive || o.Thread != f.thread {
		*f = follower{store: f.store, thread: o.Thread}
	}
	f.record = o.Record
	if !o.Alive {
		return provider.Following{}
	}
	f.readName(filepath.Join(o.Home, "session_index.jsonl"))
	f.readLead(o.Record)
	f.readSubagents(o.Subagents)
	if len(f.record.Requests) > 0 {
		f.record = withoutAnswered(f.record, f.store.Answers(o.ID))
	}
	return provider.Following{Watch: f.openTranscripts()}
}

// openTranscripts lists those of the turns under way, whose endings are written just after their last hooks.
func (f *follower) openTranscripts() []string {
	var paths []string
	if f.record.Turn == session.Working && f.lead.open {
		paths = append(paths, f.record.Transcript())
	}
	for _, s := range f.record.Subagents {
		if s.State.Live() && f.subagents[s.ID].open {
			paths = append(paths, s.Transcript)
		}
	}
	return paths
}

// Count has nothing to do, since Codex states its totals.
func (*follower) Count() (behind bool) { return false }

func (f *follower) Describe(o *join.Observed) {
	o.Record = f.record
	o.Activity = f.activity
	o.Name = f.name
	o.Figures = session.Figures{Context: f.lead.Context, Usage: f.lead.Usage, RateLimits: f.lead.limits}
	o.Terminal = f.lead.terminal
}

func (f *follower) readLead(r *session.Record) {
	f.lead.read(r.Transcript())
	if r.Turn == session.Done && f.lead.goesOn(r.TurnID) {
		f.record = r.Clone()
		f.record.Turn = session.Working
		f.record.Preview = ""
		return
	}
	endedUnheard := r.Turn == session.Working && f.lead.ended(r.TurnID, r.UpdatedAt)
	brokeAfterStop := r.Turn == session.Done && f.lead.turn == r.TurnID && (f.lead.End == session.Failed || f.lead.End == session.Stopped)
	if !endedUnheard && !brokeAfterStop {
		return
	}
	ending := session.Event{Kind: session.Finished, State: f.lead.End, Text: f.lead.Preview,
		At: session.Latest(f.lead.UpdatedAt, r.UpdatedAt)}
	if ending.State == session.Stopped {
		ending.State = session.Idle
	}
	f.record = r.Clone()
	f.record.Apply(ending)
}

func (f *follower) readSubagents(subagents []session.Subagent) {
	known := f.subagents
	f.subagents = make(map[string]*transcriptReader, len(subagents))
	f.activity = make(map[string]join.Activity, len(subagents))
	for i, s := range subagents {
		t := cmp.Or(known[s.ID], &transcriptReader{})
		t.read(s.Transcript)
		if s.State == session.Done && t.goesOn(s.TurnID) {
			f.record = f.record.Clone()
			f.record.Subagents[i].State = session.Working
		}
		seen := t.Activity
		seen.Final = t.ended(s.TurnID, s.UpdatedAt)
		if !seen.Final {
			seen.End = ""
		}
		f.subagents[s.ID] = t
		f.activity[s.ID] = seen
	}
}

// readName finds the thread's latest name in the index of all threads.
func (f *follower) readName(path string) {
	type entry struct {
		ID   string `json:"id"`
		Name string `json:"thread_name"`
	}
	_ = f.index.Backward(path, disk.Reader{Line: func(line []byte) bool {
		if !bytes.Contains(line, []byte(f.thread)) {
			return true
		}
		e, _ := lenient.Decode[entry](line)
		if e.ID == f.thread {
			f.name = text.Line(e.Name)
		}
		return e.ID != f.thread
	}})
}

// transcriptReader knows a transcript's first row and its latest turn.
type transcriptReader struct {
	join.Activity
	tail              disk.Tail
	turn              string
	hasHead, terminal bool
	limits            []session.RateLimit
	// open means that a turn is under way. turn is empty if that began too far back to be read.
	open bool
}

// goesOn reports whether the transcript shows a turn to be under way still.
func (t *transcriptReader) goesOn(turn string) bool {
	return t.open && (t.turn == turn || t.turn == "")
}

// ended reports whether the transcript closes the turn that the hooks last spoke of, or a later one.
func (t *transcriptReader) ended(turn string, hookAt time.Time) bool {
	return t.End != "" && (t.turn == turn || t.UpdatedAt.After(hookAt))
}

// read leaves the hooks' word standing if the transcript is missing or unreadable.
func (t *transcriptReader) read(path string) {
	if !t.hasHead {
		t.readHead(path)
	}
	var foundTurn, foundTokens, foundLimits bool
	rows := 0
	_ = t.tail.Backward(path, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[transcriptRow](line)
		foundTurn = foundTurn || t.noteTurn(row)
		if tokens := row.Payload.Info.Total.Tokens; tokens > 0 && !foundTokens {
			foundTokens = true
			t.Tokens = tokens
			t.Usage.Tokens = tokens
			t.Context = row.Context()
		}
		if row.Payload.Info.Total.Tokens > 0 && row.Payload.Limits.ofAccount() && !foundLimits {
			foundLimits = true
			t.limits = row.RateLimits()
		}
		rows++
		if rows == tailRows && !foundTurn {
			// So many rows with no ending among them belong to a turn under way.
			t.End = ""
			t.turn = ""
			t.open = true
		}
		return rows < tailRows && (!foundTurn || !foundTokens || !foundLimits)
	}})
}

func (t *transcriptReader) readHead(path string) {
	var head disk.Tail
	_ = head.Forward(path, disk.Reader{Line: func(line []byte) bool {
		row, _ := lenient.Decode[transcriptRow](line)
		t.hasHead = true
		t.Label = row.Label()
		t.terminal = row.Payload.Originator == "codex-tui"
		return false
	}})
}

// noteTurn reports whether the row begins or ends a turn.
func (t *transcriptReader) noteTurn(row transcriptRow) bool {
	state, text := row.Turn()
	if state == "" {
		return false
	}
	t.turn = row.Payload.Turn
	t.Preview = text
	t.UpdatedAt = row.At.Time
	t.End = state
	t.open = state == session.Working
	if t.open {
		t.End = ""
	}
	return true
}
