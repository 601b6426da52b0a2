package indexer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/lenient"
)

// maxRows is ten times what Claude lets a run have. Later agents are left out.
const maxRows = 10_000

// journal is a run's journal.jsonl as read so far.
type journal struct {
	tail           disk.Tail
	rows           []*row
	byKey, byAgent map[string]*row
	// touched are the rows that lines have changed since the run last looked.
	touched []*row
	// The lines that made sense, were of an unknown type, and were not JSON objects.
	known, unknown, broken int
	overflow               bool
}

type journalLine struct {
	Type   string     `json:"type"`
	Key    string     `json:"key"`
	Agent  string     `json:"agentId"`
	Label  string     `json:"label"`
	Phase  string     `json:"phase"`
	Result resultText `json:"result"`
}

// resultText is the start of a result that is a string. A result can be any JSON.
type resultText string

func (t *resultText) UnmarshalJSON(data []byte) error {
	var text string
	if data[0] == '"' && json.Unmarshal(data, &text) == nil {
		*t = resultText(board.Text(text))
	}
	return nil
}

func (j *journal) read(path string) error {
	return j.tail.Forward(path, disk.Reader{
		Restart: func() { *j = journal{} },
		Line: func(line []byte) bool {
			j.add(line)
			return true
		},
	})
}

func (j *journal) add(text []byte) {
	if len(bytes.TrimSpace(text)) == 0 {
		return
	}
	line, err := lenient.Decode[journalLine](text)
	// A line too long to read whole still names its agent before its result.
	if head, _, cut := bytes.Cut(text, []byte(`,"result":`)); err != nil && cut && len(text) == disk.HeadBytes {
		line, err = lenient.Decode[journalLine](slices.Concat(head, []byte("}")))
	}
	identified := line.Key != "" || line.Agent != ""
	switch {
	case err != nil:
		j.broken++
	case line.Type == "launched":
		j.known++
	case identified && (line.Type == "started" || line.Type == "result" || line.Type == "failed"):
		j.known++
		j.apply(line)
	default:
		j.unknown++
	}
}

func (j *journal) apply(line journalLine) {
	r := j.rowOf(line)
	if r == nil {
		return
	}
	earlier := line.Agent != "" && j.byAgent[line.Agent] == r && r.thread() != line.Agent
	if earlier && line.Type != "started" {
		// An abandoned attempt has no say in its row.
		return
	}
	if line.Type == "started" {
		r.restarted = r.thread() == line.Agent
	}
	if line.Agent != "" && r.thread() != line.Agent {
		r.attempts, j.byAgent[line.Agent] = append(r.attempts, &ClaudeAgent{ID: line.Agent}), r
	}
	r.label, r.phase = cmp.Or(board.Text(line.Label), r.label), cmp.Or(board.Text(line.Phase), r.phase)
	switch line.Type {
	case "started":
		r.state, r.result = board.Working, ""
	case "result":
		r.state, r.result = board.Done, string(line.Result)
	case "failed":
		r.state = board.Failed
	}
	j.touched = append(j.touched, r)
}

// rowOf matches by key, then by agent id, and otherwise adds a row.
func (j *journal) rowOf(line journalLine) *row {
	if j.byKey == nil {
		j.byKey, j.byAgent = map[string]*row{}, map[string]*row{}
	}
	r := cmp.Or(j.byKey[line.Key], j.byAgent[line.Agent])
	if r == nil {
		if len(j.rows) == maxRows {
			j.overflow = true
			return nil
		}
		r = &row{number: len(j.rows) + 1, id: line.Agent}
		if !board.SafeID(r.id) {
			r.id = "#" + strconv.Itoa(r.number)
		}
		j.rows = append(j.rows, r)
	}
	if line.Key != "" {
		j.byKey[line.Key] = r
	}
	return r
}
