package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	format "muster/detector/claude"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// launchOf returns a session's latest launch of a run. It has only its id if the record knows of none.
func launchOf(r *session.Record, runID string) session.Launch {
	for _, l := range slices.Backward(r.Launches) {
		if l.RunID == runID {
			return l
		}
	}
	return session.Launch{RunID: lenient.ID(runID)}
}

// dirsOfRun returns the directories that may hold a run's journal and transcripts, oldest first.
func dirsOfRun(r *session.Record, runID string) []string {
	return locate(launchOf(r, runID), r).runs
}

// RunEnding implements provider.Runs. It reads the whole of what a run's record says of its end.
func (Provider) RunEnding(r *session.Record, runID string) (provider.RunEnding, error) {
	type wholeRecord struct {
		format.RunRecord
		Result json.RawMessage `json:"result"`
		Logs   []string        `json:"logs"`
	}
	l := launchOf(r, runID)
	fault := errors.New("the run left no record, so its logs and result are unknown")
	for _, dir := range slices.Backward(locate(l, r).sessions) {
		path := recordPath(dir, l)
		if !disk.Stat(path).Exists() {
			continue
		}
		data, readErr := disk.ReadFile(path, maxRunRecord)
		record, err := lenient.Decode[wholeRecord](data)
		if cmp.Or(readErr, err) != nil {
			fault = errors.New("the run's record is unreadable or too large, so its logs and result are unknown")
		} else if record.TaskID == l.TaskID {
			ending := provider.RunEnding{Result: record.Result, Error: record.Error, Logs: record.Logs, Errors: map[string]string{}}
			for _, entry := range record.Entries {
				ending.Errors[entry.Agent] = entry.Error
			}
			return ending, nil
		}
	}
	return provider.RunEnding{}, fault
}

// RunAgent implements provider.Runs. It finds an agent's whole result, and its earlier attempts, in its run's journal.
func (Provider) RunAgent(c provider.Conversation) provider.RunAgent {
	type wholeLine struct {
		format.JournalLine
		Result json.RawMessage `json:"result"`
	}
	var found provider.RunAgent
	var key string
	seen := map[string]bool{}
	take := func(content []byte) {
		if !bytes.Contains(content, []byte(c.Agent)) && (key == "" || !bytes.Contains(content, []byte(key))) {
			return
		}
		line, _ := lenient.Decode[wholeLine](content)
		switch {
		case line.Agent == c.Agent:
			if !seen[c.Agent] {
				found.Result = line.Result
			}
			key = cmp.Or(key, line.Key)
			seen[c.Agent] = true
		case key != "" && line.Key == key && text.SafeID(line.Agent) && !seen[line.Agent]:
			found.Earlier = append(found.Earlier, line.Agent)
			seen[line.Agent] = true
		}
	}
	for _, dir := range slices.Backward(dirsOfRun(c.Record, c.Run)) {
		// Without the journal, the agent's last words stand in for its result.
		_, _ = disk.LastLines(filepath.Join(dir, journalName), maxRunRecord, func(text []byte) bool {
			take(text)
			return true
		})
	}
	slices.Reverse(found.Earlier)
	return found
}
