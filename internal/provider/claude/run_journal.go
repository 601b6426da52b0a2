package claude

import (
	"bytes"
	"cmp"
	"strconv"

	"muster/detector"
	format "muster/detector/claude"
	"muster/internal/disk"
	"muster/internal/session"
	"muster/internal/text"
)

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
	line, err := format.ParseJournalLine(text, len(text) == disk.HeadBytes)
	switch {
	case err != nil:
		j.broken++
	case line.IsLaunch():
		j.known++
	case line.AgentState() != "":
		j.known++
		j.apply(line)
	default:
		j.unknown++
	}
}

func (j *journal) apply(line format.JournalLine) {
	r := j.rowOf(line)
	if r == nil {
		return
	}
	state := line.AgentState()
	otherAttempt := line.Agent != "" && line.Agent != r.thread()
	if state == session.Working {
		r.restarted = line.Agent == r.thread()
	} else if otherAttempt && j.byAgent[line.Agent] == r {
		// An abandoned attempt has no say in its row.
		return
	}
	if otherAttempt {
		r.attempts = append(r.attempts, &agentFiles{ID: line.Agent})
		j.byAgent[line.Agent] = r
	}
	r.label = cmp.Or(text.Line(line.Label), r.label)
	r.phase = cmp.Or(text.Line(line.Phase), r.phase)
	r.state = state
	switch state {
	case session.Working:
		r.result = ""
	case session.Done:
		r.result = string(line.Result)
	}
	j.touched = append(j.touched, r)
}

// rowOf matches by key, then by agent id, and otherwise adds a row.
func (j *journal) rowOf(line format.JournalLine) *row {
	if j.byKey == nil {
		j.byKey = map[string]*row{}
		j.byAgent = map[string]*row{}
	}
	r := cmp.Or(j.byKey[line.Key], j.byAgent[line.Agent])
	if r == nil {
		if len(j.rows) == detector.MaxAgents {
			j.overflow = true
			return nil
		}
		r = &row{number: len(j.rows) + 1, id: line.Agent}
		if !text.SafeID(r.id) {
			r.id = "#" + strconv.Itoa(r.number)
		}
		j.rows = append(j.rows, r)
	}
	if line.Key != "" {
		j.byKey[line.Key] = r
	}
	return r
}
