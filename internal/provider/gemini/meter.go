package gemini

import (
	"bytes"
	"time"

	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/store"
)

const (
	// countBudget is how much of a transcript one pass counts.
	countBudget = 1 << 20
	// saveCountEvery is the most that a later start has to count again.
	saveCountEvery = 128 << 10
)

// tally is the sum of a transcript's tokens up to a place in it. It is stored, so that a start need not count it all again.
type tally struct {
	Tail   disk.Tail `json:"tail"`
	Tokens int       `json:"tokens"`
	// Response is the latest one, which may be written again. It came at At, and Counted are its tokens so far.
	Response string    `json:"response"`
	At       time.Time `json:"at"`
	Counted  int       `json:"counted"`
}

func (t *tally) add(line []byte) {
	if !bytes.Contains(line, []byte(`"tokens"`)) {
		return
	}
	m, _ := lenient.Decode[struct {
		ID     string
		At     lenient.Time `json:"timestamp"`
		Tokens struct{ Total int }
	}](line)
	// A message that is written again keeps its time.
	if m.Tokens.Total <= 0 || m.At.Before(t.At) {
		return
	}
	if m.ID != t.Response {
		t.Response, t.At, t.Counted = m.ID, m.At.Time, 0
	}
	t.Tokens += max(m.Tokens.Total-t.Counted, 0)
	t.Counted = max(m.Tokens.Total, t.Counted)
}

// meter counts what one conversation has spent.
type meter struct {
	tally   tally
	loaded  bool
	savedAt int64
	// tokens is the count as of the last pass that reached the end.
	tokens int
}

// count reads as far as is quick, and reports whether there is more.
func (m *meter) count(s store.Store, path string) (behind bool) {
	if !m.loaded {
		m.loaded = true
		if saved, err := store.Read[tally](tallyPath(s, path)); err == nil {
			m.tally = *saved
			m.savedAt = saved.Tail.Offset
		}
	}
	read := 0
	err := m.tally.Tail.Forward(path, disk.Reader{
		Restart: func() { m.tally = tally{} },
		Line: func(line []byte) bool {
			m.tally.add(line)
			read += len(line) + 1
			return read < countBudget
		},
	})
	behind = err == nil && m.tally.Tail.Behind()
	if !behind {
		m.tokens = m.tally.Tokens
	}
	if offset := m.tally.Tail.Offset; offset-m.savedAt >= saveCountEvery || offset < m.savedAt {
		m.savedAt = offset
		_ = store.Write(s, tallyPath(s, path), &m.tally) // Without it the next start counts more.
	}
	return behind
}

func tallyPath(s store.Store, path string) string { return s.Path(store.Meters, store.Key(path)) }
