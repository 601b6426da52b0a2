package claude

import (
	"bytes"

	"muster/indexer"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/store"
)

const (
	// countBudget is how much of a transcript one pass counts.
	countBudget = 1 << 20
	// saveCountEvery is the most that a later start has to count again.
	saveCountEvery = 128 << 10
)

// leadUsage follows a thread's context and usage: tokens from its transcript, and the rest from its status line.
type leadUsage struct {
	thread, path string

	meter   indexer.ClaudeMeter
	savedAt int64
	// tokens is the meter's count as of the last read that reached the end.
	tokens int

	recent  disk.Tail
	context int

	stated      session.Figures
	statedStamp disk.Stamp
}

// Count implements provider.Counter.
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
	isNew := u.thread != r.Thread || u.path != r.Transcript()
	if isNew {
		*u = leadUsage{thread: r.Thread, path: r.Transcript()}
		if saved, err := store.Read[indexer.ClaudeMeter](u.meterPath(s)); err == nil {
			u.meter = *saved
			u.savedAt = saved.Tail.Offset
		}
	}
	u.readStated(s)
	if !isNew && disk.Stat(u.path) == u.meter.Tail.Stamp && !u.meter.Tail.Behind() {
		return false
	}
	u.readContext()
	if isNew && u.recent.Stamp.Size-u.meter.Tail.Offset > countBudget {
		// The first pass is a first frame or a command's only one, and must not pay for a count that it cannot finish.
		return true
	}
	whole := u.meter.Read(u.path, countBudget)
	if whole {
		u.tokens = u.meter.Tokens
	}
	if offset := u.meter.Tail.Offset; offset-u.savedAt >= saveCountEvery || offset < u.savedAt {
		u.savedAt = offset
		_ = store.Write(s, u.meterPath(s), &u.meter) // Without it the next start counts more.
	}
	return !whole
}

func (u *leadUsage) meterPath(s store.Store) string { return s.Path(store.Meters, store.Key(u.path)) }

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
	figures.Usage.Tokens = u.tokens
	return figures
}
