package indexer

import (
	"cmp"
	"path/filepath"
	"time"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
)

const (
	// settleAfter is how long after an ending its files may still be written.
	settleAfter = 10 * time.Second
	maxSidecar  = 64 << 10
	// headRows and tailRows bound the search for an agent's task and for its last reply.
	headRows = 8
	tailRows = 200
)

func settled(ended time.Time) bool { return time.Since(ended).Abs() > settleAfter }

// claudeAgent follows the transcript and sidecar of one subagent, ordinary or a workflow's.
type claudeAgent struct {
	id string
	board.Activity
	phase, task string
	hasSidecar  bool
	// tails has one position for each directory: /clear splits a transcript.
	tails map[string]*disk.Tail
}

// read reports whether the agent's files said anything new.
func (a *claudeAgent) read(dirs []string, needLabel bool) bool {
	if !board.SafeID(a.id) {
		return false
	}
	before, task, phase := a.Activity, a.task, a.phase
	for _, dir := range dirs {
		base := filepath.Join(dir, "agent-"+a.id)
		if a.tails == nil {
			a.tails = map[string]*disk.Tail{}
		}
		if a.tails[dir] == nil {
			a.tails[dir] = &disk.Tail{}
		}
		was := a.tails[dir].Offset
		a.readTail(a.tails[dir], base+".jsonl")
		if a.StartedAt.IsZero() && a.tails[dir].Offset != was {
			a.readHead(base + ".jsonl")
		}
		if !a.hasSidecar && (needLabel || a.Model == "") {
			a.readSidecar(base + ".meta.json")
		}
	}
	return a.Activity != before || a.task != task || a.phase != phase
}

func (a *claudeAgent) readSidecar(path string) {
	type sidecar struct {
		Description string `json:"description"`
		Phase       string `json:"workflowPhase"`
		Model       string `json:"model"`
	}
	data, _ := disk.ReadFile(path, maxSidecar)
	if s, err := detector.Decode[sidecar](data); err == nil {
		a.hasSidecar, a.Label, a.phase = true, board.Text(s.Description), board.Text(s.Phase)
		a.Model = cmp.Or(a.Model, board.Text(s.Model))
	}
}

func (a *claudeAgent) readHead(path string) {
	var head disk.Tail
	rows := 0
	_ = head.Forward(path, disk.Reader{Line: func(line []byte) bool {
		row, _ := detector.Decode[detector.ClaudeRow](line)
		task, found := row.Task()
		if found {
			a.task, a.StartedAt = task, row.At.Time
		}
		rows++
		return !found && rows < headRows
	}})
}

// readTail takes each fact from the newest row that has it. One reply is
// several rows, and only the last has its final usage.
func (a *claudeAgent) readTail(tail *disk.Tail, path string) {
	var news board.Activity
	rows, spoke := 0, false
	// A transcript that is missing or unreadable only leaves its row plainer.
	_ = tail.Backward(path, disk.Reader{Line: func(line []byte) bool {
		row, _ := detector.Decode[detector.ClaudeRow](line)
		if row.Type == "user" || row.Type == "assistant" {
			if news.UpdatedAt = cmp.Or(news.UpdatedAt, row.At.Time); !spoke {
				spoke, news.End = true, row.End()
			}
		}
		if row.Type == "assistant" {
			news.Preview, news.Model = cmp.Or(news.Preview, row.Preview()), cmp.Or(news.Model, row.Model())
			news.Tokens = cmp.Or(news.Tokens, row.Message.Usage.Total())
		}
		rows++
		return rows < tailRows && (news.Preview == "" || news.Tokens == 0 || news.UpdatedAt.IsZero())
	}})
	if spoke {
		a.End, a.UpdatedAt = news.End, cmp.Or(news.UpdatedAt, a.UpdatedAt)
		a.Preview, a.Model, a.Tokens = cmp.Or(news.Preview, a.Preview), cmp.Or(news.Model, a.Model), cmp.Or(news.Tokens, a.Tokens)
	}
}
