package provider

import (
	"time"

	"muster/internal/disk"
	"muster/internal/session"
	"muster/internal/store"
)

const (
	// countBudget is how much of a transcript one pass counts.
	countBudget = 1 << 20
	// saveCountEvery is the most that a later start has to count again.
	saveCountEvery = 128 << 10
	// MaxCountedAtOnce is far above any subagent's transcript. Counting a larger one would hold up a frame, so it has no usage.
	MaxCountedAtOnce = 32 << 20
)

// Tally is the usage in a transcript that states no total, up to a place in it.
type Tally struct {
	Tail  disk.Tail     `json:"tail"`
	Usage session.Usage `json:"usage"`
	// Response is the latest one, which came at At. Counted of its tokens are in Usage.
	Response string    `json:"response"`
	At       time.Time `json:"at,omitzero"`
	Counted  int       `json:"counted"`
}

// CountLine adds what one line of an agent's transcript has spent.
type CountLine func(t *Tally, line []byte)

// AddResponse counts a response that may be written several times in a row, each time with its tokens so far.
// An earlier response that is written again keeps its time, and does not count again.
func (t *Tally) AddResponse(id string, at time.Time, tokens int) {
	isOther := id == "" || id != t.Response
	if tokens <= 0 || isOther && !at.IsZero() && at.Before(t.At) {
		return
	}
	if isOther {
		t.Response = id
		t.At = at
		t.Counted = 0
	}
	t.Usage.Tokens += max(tokens-t.Counted, 0)
	t.Counted = max(tokens, t.Counted)
}

// Read counts about budget more bytes, and reports whether there are more. A file that cannot be read has none.
func (t *Tally) Read(path string, budget int, count CountLine) (behind bool) {
	err := t.Tail.Forward(path, disk.Reader{
		Restart: func() { *t = Tally{} },
		Line: func(line []byte) bool {
			count(t, line)
			budget -= len(line) + 1
			return budget > 0
		},
	})
	return err == nil && t.Tail.Behind()
}

// Meter counts a lead's transcript a little at a time, and stores its Tally, so that a later start need not count it all again.
type Meter struct {
	// Usage is as of the last pass that reached the end.
	Usage session.Usage

	path    string
	tally   Tally
	savedAt int64
}

// Behind reports whether the file has more than was counted of it when it had a stamp.
func (m *Meter) Behind(stamp disk.Stamp) bool {
	return m.tally.Tail.Stamp != stamp || m.tally.Tail.Behind()
}

// Count reads as far as is quick, and reports whether there is more.
func (m *Meter) Count(s store.Store, path string, count CountLine) (behind bool) {
	savePath := func() string { return s.Path(store.Meters, store.Key("usage "+path)) }
	if path != m.path {
		*m = Meter{path: path}
		if saved, err := store.Read[Tally](savePath()); err == nil {
			m.tally = *saved
			m.savedAt = saved.Tail.Offset
		}
		if disk.Stat(path).Size-m.savedAt > countBudget {
			// The first pass is a first frame or a command's only one, and must not pay for a count that it cannot finish.
			return true
		}
	}
	behind = m.tally.Read(path, countBudget, count)
	if !behind {
		m.Usage = m.tally.Usage
	}
	if offset := m.tally.Tail.Offset; offset-m.savedAt >= saveCountEvery || offset < m.savedAt {
		m.savedAt = offset
		_ = store.Write(s, savePath(), &m.tally) // Without it the next start counts more.
	}
	return behind
}
