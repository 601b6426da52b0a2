package indexer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/lenient"
)

// maxRunRecord leaves room for a 20 MB result.
const maxRunRecord = 64 << 20

// runRecord is the summary that Claude writes when a run ends.
type runRecord struct {
	TaskID  string       `json:"taskId"`
	Status  string       `json:"status"`
	Name    string       `json:"workflowName"`
	Error   string       `json:"error"`
	Started lenient.Time `json:"startTime"`
	Ended   lenient.Time `json:"timestamp"`
	Phases  []struct {
		Title string `json:"title"`
	} `json:"phases"`
	Progress []progressRow `json:"workflowProgress"`
}

// progressRow is a phase or an agent.
type progressRow struct {
	Type       string       `json:"type"`
	Index      int          `json:"index"`
	Title      string       `json:"title"`
	Label      string       `json:"label"`
	PhaseIndex *int         `json:"phaseIndex"`
	Phase      string       `json:"phaseTitle"`
	Agent      string       `json:"agentId"`
	Model      string       `json:"model"`
	State      string       `json:"state"`
	Attempt    int          `json:"attempt"`
	Started    lenient.Time `json:"startedAt"`
	Progressed lenient.Time `json:"lastProgressAt"`
	Millis     int64        `json:"durationMs"`
	Tokens     int          `json:"tokens"`
	Result     string       `json:"resultPreview"`
	Error      string       `json:"error"`
	Skipped    bool         `json:"skipped"`
	Cached     bool         `json:"cached"`
}

// recordFile looks for the record of one launch.
type recordFile struct {
	stamps map[string]disk.Stamp
	// good outlasts a later write that is torn.
	good  *runRecord
	fault error
}

func recordPath(sessionDir string, l board.Launch) string {
	return filepath.Join(sessionDir, "workflows", l.RunID+".json")
}

// read reports whether any file changed. The record of an earlier launch stays
// on disk during a resume, and does not count.
func (f *recordFile) read(sessionDirs []string, l board.Launch) (changed bool) {
	for _, dir := range sessionDirs {
		path := recordPath(dir, l)
		stamp := f.stamps[path]
		if !stamp.Changed(path) {
			continue
		}
		if f.stamps == nil {
			f.stamps = map[string]disk.Stamp{}
		}
		f.stamps[path], f.fault, changed = stamp, nil, true
		if !stamp.Exists() {
			continue
		}
		data, err := disk.ReadFile(path, maxRunRecord)
		var record runRecord
		if err == nil {
			record, err = lenient.Decode[runRecord](data)
		}
		switch {
		case err != nil:
			f.fault = err
		case record.TaskID == l.TaskID:
			f.good = &record
		case record.TaskID == "":
			f.fault = fmt.Errorf("%s names no task", path)
		}
	}
	return changed
}

// outcome never defaults to success.
func (r *runRecord) outcome() (state board.State, note string) {
	switch r.Status {
	case "completed":
		return board.Done, ""
	case "killed":
		return board.Stopped, ""
	case "failed":
		// The rest is a stack, with paths.
		first, _, _ := strings.Cut(r.Error, "\n")
		return board.Failed, board.Text(first)
	}
	return board.Unknown, board.Text(fmt.Sprintf("unfamiliar status %q", r.Status))
}

func (r *runRecord) phases() (declared, seen []string) {
	for _, p := range r.Phases {
		declared = append(declared, board.Text(p.Title))
	}
	for _, p := range r.Progress {
		if p.Type == "workflow_phase" {
			seen = append(seen, board.Text(p.Title))
		}
	}
	return declared, seen
}

// settle returns the run's final rows: those that the record lists, in the
// journal's order so that none moves, then those that only the record has.
func (r *runRecord) settle(j *journal) []*row {
	titles := map[int]string{}
	for _, p := range r.Progress {
		if p.Type == "workflow_phase" {
			titles[p.Index] = p.Title
		}
	}
	listed := map[*row]bool{}
	var extra []*row
	for i, p := range r.Progress {
		neverRan := p.State == "start" && p.Agent == "" && p.Started.IsZero()
		if p.Type != "workflow_agent" || neverRan || len(listed)+len(extra) == maxRows {
			continue
		}
		if p.Phase == "" && p.PhaseIndex != nil {
			p.Phase = titles[*p.PhaseIndex]
		}
		own := j.byAgent[p.Agent]
		if own == nil || listed[own] {
			own = &row{id: "record#" + strconv.Itoa(i), number: len(j.rows) + len(extra) + 1}
			if p.Agent != "" {
				own.attempts = []*ClaudeAgent{{ID: p.Agent}}
			}
			extra = append(extra, own)
		} else {
			listed[own] = true
		}
		own.final = &p
	}
	if len(listed)+len(extra) == 0 {
		return j.rows
	}
	return append(slices.DeleteFunc(slices.Clone(j.rows), func(r *row) bool { return !listed[r] }), extra...)
}

func (p *progressRow) state() board.State {
	switch {
	case p.Skipped, p.State == "start", p.State == "progress":
		return board.Stopped
	case p.State == "done":
		return board.Done
	case p.State == "error":
		return board.Failed
	}
	return ""
}

func (p *progressRow) label() string {
	return board.Text(strings.TrimSuffix(p.Label, fmt.Sprintf(" (retry %d)", p.Attempt-1)))
}

func (p *progressRow) preview() string { return board.Text(cmp.Or(p.Error, p.Result)) }
