package claude

import (
	"bytes"
	"math"
	"path/filepath"

	format "muster/detector/claude"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// leadUsage follows a thread's context and usage: tokens from its transcript, and the rest from its status line.
type leadUsage struct {
	thread, path string

	meter provider.Meter

	recent  disk.Tail
	context int

	stated      session.Figures
	statedStamp disk.Stamp
}

// Count implements provider.Follower.
func (f *follower) Count() (behind bool) {
	if f.record.Thread == "" {
		return false
	}
	for id, activity := range f.activity {
		if agent := f.subagents.agents[id]; agent != nil {
			agent.Count()
			activity.Usage = agent.Usage
			f.activity[id] = activity
		}
	}
	return f.usage.read(f.transcript.store, f.record)
}

func (u *leadUsage) read(s store.Store, r *session.Record) (behind bool) {
	if u.thread != r.Thread || u.path != r.Transcript() {
		*u = leadUsage{thread: r.Thread, path: r.Transcript()}
	}
	u.readStated(s)
	u.readContext()
	return u.meter.Count(s, u.path, countLine)
}

func (u *leadUsage) readStated(s store.Store) {
	path := s.FiguresPath(Name, u.thread)
	if !u.statedStamp.Changed(path) {
		return
	}
	if stated, err := store.Read[session.Figures](path); err == nil {
		u.stated = *stated
	}
}

// readContext takes the latest response's input. After a compaction the size is unknown until the next response.
func (u *leadUsage) readContext() {
	const mostRows = 200
	rows := 0
	_ = u.recent.Backward(u.path, disk.Reader{Line: func(line []byte) bool {
		rows++
		if !bytes.Contains(line, []byte(`"usage"`)) && !bytes.Contains(line, []byte(`"compact_boundary"`)) {
			return rows < mostRows
		}
		row, _ := lenient.Decode[transcriptRow](line)
		tokens := row.Message.Usage.Context()
		if row.Sidechain || tokens <= 0 && row.Subtype != "compact_boundary" {
			return rows < mostRows
		}
		u.context = tokens
		return false
	}})
}

func (u *leadUsage) figures() session.Figures {
	figures := u.stated
	figures.Context.Tokens = u.context
	figures.Usage.Tokens = u.meter.Usage.Tokens
	return figures
}

// countLine is a provider.CountLine.
func countLine(t *provider.Tally, line []byte) {
	// Most of a transcript is tools' results, which need no decoding.
	if !bytes.Contains(line, []byte(`"usage"`)) {
		return
	}
	type response struct {
		At lenient.Time `json:"timestamp"`
		// Origin is set on a row that /branch has copied from another conversation.
		Origin  *struct{} `json:"forkedFrom"`
		Message struct {
			ID    string       `json:"id"`
			Usage format.Usage `json:"usage"`
		} `json:"message"`
	}
	row, _ := lenient.Decode[response](line)
	if row.Origin == nil {
		t.AddResponse(row.Message.ID, row.At.Time, row.Message.Usage.Spent())
	}
}

// Count brings Usage up to where Read has come, and reports whether it changed.
func (a *agentFiles) Count() bool {
	tokens := 0
	for dir, transcript := range a.transcripts {
		if transcript.tail.Offset > provider.MaxCountedAtOnce {
			tokens = 0
			break
		}
		meter := &transcript.meter
		if meter.Tail.Stamp != transcript.tail.Stamp {
			meter.Read(filepath.Join(dir, "agent-"+a.ID+".jsonl"), math.MaxInt, countLine)
		}
		tokens += meter.Usage.Tokens
	}
	changed := tokens != a.Usage.Tokens
	a.Usage.Tokens = tokens
	return changed
}
