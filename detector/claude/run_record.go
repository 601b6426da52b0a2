package claude

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// The types of a record's entries.
const (
	phaseEntry = "workflow_phase"
	agentEntry = "workflow_agent"
)

// RunRecord is the summary that Claude writes when a run ends.
type RunRecord struct {
	TaskID  string       `json:"taskId"`
	Status  string       `json:"status"`
	Name    string       `json:"workflowName"`
	Error   string       `json:"error"`
	Started lenient.Time `json:"startTime"`
	Ended   lenient.Time `json:"timestamp"`
	Phases  []struct {
		Title string `json:"title"`
	} `json:"phases"`
	Entries []RecordEntry `json:"workflowProgress"`
}

// RecordEntry is a phase or an agent in a run's record.
type RecordEntry struct {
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
	// Occurrence says which of several phases with one title the agent is in, from 1. It is 0 if the record has no such phases.
	Occurrence int `json:"-"`
}

// ParseRunRecord reads a record, and gives each entry that only numbers its phase that phase's title.
func ParseRunRecord(data []byte) (*RunRecord, error) {
	record, err := lenient.Decode[RunRecord](data)
	if err != nil {
		return nil, err
	}
	titles := map[int]string{}
	occurrences := map[int]int{}
	uses := map[string]int{}
	for _, e := range record.Entries {
		if _, seen := titles[e.Index]; e.Type == phaseEntry && !seen {
			titles[e.Index] = e.Title
			uses[e.Title]++
			occurrences[e.Index] = uses[e.Title]
		}
	}
	for i, e := range record.Entries {
		if e.PhaseIndex == nil {
			continue
		}
		title := titles[*e.PhaseIndex]
		record.Entries[i].Phase = cmp.Or(e.Phase, title)
		if uses[title] > 1 && record.Entries[i].Phase == title {
			record.Entries[i].Occurrence = occurrences[*e.PhaseIndex]
		}
	}
	return &record, nil
}

// Outcome says how the run ended. It never defaults to success.
func (r *RunRecord) Outcome() (state session.State, note string) {
	switch r.Status {
	case "completed":
		return session.Done, ""
	case "killed":
		return session.Stopped, ""
	case "failed":
		// The rest is a stack, with paths.
		first, _, _ := strings.Cut(r.Error, "\n")
		return session.Failed, text.Line(first)
	}
	return session.Unknown, text.Line(fmt.Sprintf("unfamiliar status %q", r.Status))
}

// PhaseTitles returns the phases that the script declared, and those that it announced as it ran.
func (r *RunRecord) PhaseTitles() (declared, announced []string) {
	for _, phase := range r.Phases {
		declared = append(declared, text.Line(phase.Title))
	}
	seen := map[RecordEntry]bool{}
	for _, e := range r.Entries {
		if e.Type == phaseEntry && !seen[e] {
			seen[e] = true
			announced = append(announced, text.Line(e.Title))
		}
	}
	return declared, announced
}

// IsAgent reports whether the entry is an agent, other than one that was still queued when the run ended.
func (e *RecordEntry) IsAgent() bool {
	neverRan := e.State == "start" && e.Agent == "" && e.Started.IsZero()
	return e.Type == agentEntry && !neverRan
}

// Correct overwrites what other files said of an agent. The record knows best,
// except about the times of work that a resume took from its cache.
func (e *RecordEntry) Correct(a *board.Agent) {
	const longest = 365 * 24 * time.Hour
	label := strings.TrimSuffix(e.Label, fmt.Sprintf(" (retry %d)", e.Attempt-1))
	preview := cmp.Or(e.Error, text.Prose(e.Result))
	a.Label = cmp.Or(text.Line(label), a.Label)
	a.Phase = cmp.Or(text.Line(e.Phase), a.Phase)
	a.Model = cmp.Or(text.Line(e.Model), a.Model)
	// The record has only a long result's start, so an excerpt of the whole one stays.
	if start, _, long := strings.Cut(a.Preview, text.Gap); !long || !strings.HasPrefix(preview, start) {
		a.Preview = cmp.Or(text.Line(preview), a.Preview)
	}
	a.State = cmp.Or(e.finalState(), a.State, session.Unknown)
	a.Attempt = cmp.Or(e.Attempt, a.Attempt)
	a.Tokens = cmp.Or(e.Tokens, a.Tokens)
	if e.Cached || e.Started.IsZero() {
		return
	}
	a.StartedAt = e.Started.Time
	a.UpdatedAt = cmp.Or(e.Progressed.Time, a.UpdatedAt)
	if e.Millis > 0 && e.Millis < longest.Milliseconds() {
		a.UpdatedAt = a.StartedAt.Add(time.Duration(e.Millis) * time.Millisecond)
	}
}

func (e *RecordEntry) finalState() session.State {
	switch {
	case e.Skipped, e.State == "start", e.State == "progress":
		return session.Stopped
	case e.State == "done":
		return session.Done
	case e.State == "error":
		return session.Failed
	}
	return ""
}
