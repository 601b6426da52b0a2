package pi

import (
	"bytes"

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

// usageCounter adds up a transcript's requests. Events would miss those made before the thread was resumed.
type usageCounter struct {
	path    string
	tally   tally
	savedAt int64
	// whole is the tally as of the last pass that reached the end.
	whole session.Usage
}

// tally is the usage up to a place in a transcript. It is stored.
type tally struct {
	Tail  disk.Tail     `json:"tail"`
	Usage session.Usage `json:"usage"`
}

func (u *usageCounter) count(s store.Store, path string) (behind bool) {
	savePath := s.Path(store.Meters, store.Key(path))
	if path != u.path {
		*u = usageCounter{path: path}
		if saved, err := store.Read[tally](savePath); err == nil {
			u.tally, u.savedAt = *saved, saved.Tail.Offset
		}
	}
	budget := countBudget
	err := u.tally.Tail.Forward(path, disk.Reader{
		Restart: func() { u.tally.Usage = session.Usage{} },
		Line: func(line []byte) bool {
			u.tally.add(line)
			budget -= len(line) + 1
			return budget > 0
		},
	})
	if err != nil {
		// Pi makes the file at the first prompt.
		return false
	}
	if offset := u.tally.Tail.Offset; offset-u.savedAt >= saveCountEvery || offset < u.savedAt {
		u.savedAt = offset
		_ = store.Write(s, savePath, &u.tally) // Without it the next start counts more.
	}
	if budget <= 0 {
		return true
	}
	u.whole = u.tally.Usage
	return false
}

// add counts an answer, or a summary that Pi asked for. What a subagent spent is its own.
func (t *tally) add(line []byte) {
	if !bytes.Contains(line, []byte(`"usage"`)) {
		return
	}
	row, _ := lenient.Decode[transcriptRow](line)
	t.Usage = t.Usage.Plus(row.Usage.usage())
	if row.Message.Role == "assistant" {
		t.Usage = t.Usage.Plus(row.Message.Usage.usage())
	}
}
