package indexer

import (
	"bytes"
	"math"
	"path/filepath"

	"muster/detector"
	"muster/internal/disk"
	"muster/internal/lenient"
)

// maxCounted is far above any subagent's transcript. A larger one would hold up a frame, and has no usage.
const maxCounted = 32 << 20

// ClaudeMeter adds up the tokens of the responses in one transcript, which states no total. It can be stored.
type ClaudeMeter struct {
	Tail   disk.Tail `json:"tail"`
	Tokens int       `json:"tokens"`
	// A response is several rows, each with its usage so far. Response is the latest, of which Counted tokens are in Tokens.
	Response string `json:"response"`
	Counted  int    `json:"counted"`
}

// Read counts about that many more bytes, and reports whether it has reached the end.
func (m *ClaudeMeter) Read(path string, budget int) (whole bool) {
	err := m.Tail.Forward(path, disk.Reader{
		Restart: func() { *m = ClaudeMeter{} },
		Line: func(line []byte) bool {
			m.count(line)
			budget -= len(line) + 1
			return budget > 0
		},
	})
	return err != nil || !m.Tail.Behind()
}

func (m *ClaudeMeter) count(line []byte) {
	// Most of a transcript is tools' results, which need no decoding.
	if !bytes.Contains(line, []byte(`"usage"`)) {
		return
	}
	type response struct {
		Message struct {
			ID    string               `json:"id"`
			Usage detector.ClaudeUsage `json:"usage"`
		} `json:"message"`
	}
	row, _ := lenient.Decode[response](line)
	tokens := row.Message.Usage.Total()
	if tokens <= 0 {
		return
	}
	if row.Message.ID == "" || row.Message.ID != m.Response {
		m.Response = row.Message.ID
		m.Counted = 0
	}
	m.Tokens += max(tokens-m.Counted, 0)
	m.Counted = max(tokens, m.Counted)
}

// Count brings Usage up to where Read has come, and reports whether it changed.
func (a *ClaudeAgent) Count() bool {
	tokens := 0
	for dir, transcript := range a.transcripts {
		if transcript.tail.Offset > maxCounted {
			tokens = 0
			break
		}
		meter := &transcript.meter
		if meter.Tail.Stamp != transcript.tail.Stamp {
			meter.Read(filepath.Join(dir, "agent-"+a.ID+".jsonl"), math.MaxInt)
		}
		tokens += meter.Tokens
	}
	changed := tokens != a.Usage.Tokens
	a.Usage.Tokens = tokens
	return changed
}
