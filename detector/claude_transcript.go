package detector

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"muster/internal/board"
)

// ClaudeMayLaunch is a cheap test for the transcript lines that start or end background work.
func ClaudeMayLaunch(line []byte) bool {
	return bytes.Contains(line, []byte("async_launched")) || bytes.Contains(line, []byte("task-notification"))
}

// ClaudeTranscript returns the event that a line of a session's own transcript
// amounts to: the same that a hook would have brought. A title has no time.
func ClaudeTranscript(line []byte) (board.Event, bool) {
	type row struct {
		ClaudeRow
		Subtype   string       `json:"subtype"`
		Meta      bool         `json:"isMeta"`
		Summary   bool         `json:"isCompactSummary"`
		Sidechain bool         `json:"isSidechain"`
		Result    claudeResult `json:"toolUseResult"`
		Title     string       `json:"aiTitle"`
		Operation string       `json:"operation"`
		Queued    string       `json:"content"`
	}
	r, _ := Decode[row](line)
	e := board.Event{Kind: board.Noted, At: r.At.Time}
	switch end := r.End(); {
	case r.Type == "ai-title":
		e.Title = board.Text(r.Title)
	case r.Sidechain || r.Meta || r.Summary || e.At.IsZero():
		return e, false
	case r.Type == "queue-operation" && r.Operation == "enqueue":
		// A notification that comes in mid-turn never becomes a prompt.
		claudePrompt(&e, r.Queued)
		e.Kind, e.Text = board.Noted, ""
	case r.Type == "system" && r.Subtype == "turn_duration":
		e.Kind = board.Rested
	case end == board.Stopped:
		e.Kind, e.State = board.Finished, board.Idle
	case end != "":
		e.Kind, e.State, e.Text, e.Model = board.Finished, end, r.Preview(), r.Model()
	case r.Type == "assistant":
		e.Kind, e.Text, e.Model = board.Progressed, r.Preview(), r.Model()
	case r.Type != "user":
		return e, false
	case slices.ContainsFunc(r.Message.Content, func(b claudeBlock) bool { return b.Type == "tool_result" }):
		e.Spawn = r.Result.subagent(ToolInput{})
		if r.Result.Status == "async_launched" {
			e.Launch = r.Result.launch(ToolInput{})
		}
	case strings.HasPrefix(r.Text(), "<") && regexp.MustCompile(`^<(command-|local-command-|bash-)`).MatchString(r.Text()):
		return e, false
	default:
		claudePrompt(&e, r.Text())
	}
	return e, true
}
