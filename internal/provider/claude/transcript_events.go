package claude

import (
	"bytes"
	"strings"

	format "muster/detector/claude"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// transcriptRow is a line of a session's own transcript.
type transcriptRow struct {
	format.Row
	Subtype   string     `json:"subtype"`
	Sidechain bool       `json:"isSidechain"`
	Outcome   toolResult `json:"toolUseResult"`
	Title     string     `json:"aiTitle"`
	Operation string     `json:"operation"`
	Queued    string     `json:"content"`
}

// mayConcernBackgroundWork is a cheap test for the lines that start or end it.
func mayConcernBackgroundWork(line []byte) bool {
	return bytes.Contains(line, []byte("async_launched")) || bytes.Contains(line, []byte("task-notification"))
}

// transcriptEvent returns the event that a line amounts to: the same that a hook would have brought. A title has no time.
func transcriptEvent(line []byte) (session.Event, bool) {
	row, _ := lenient.Decode[transcriptRow](line)
	e := session.Event{Kind: session.Noted, At: row.At.Time}
	var n news
	switch {
	case row.Type == "ai-title":
		e.Title = text.Line(row.Title)
	case !row.Sidechain && !e.At.IsZero() && row.resumesLead():
		e.Kind = session.Started
	case row.Sidechain || row.Meta || row.Summary || e.At.IsZero():
		return e, false
	case row.Type == "queue-operation" && row.Operation == "enqueue":
		// A notification that comes in mid-turn never becomes a prompt, so only its news counts.
		readPrompt(row.Queued, &session.Event{}, &n)
	case row.Type == "system" && row.Subtype == "turn_duration":
		e.Kind = turnTimed
	case row.End() == session.Stopped:
		e.Kind = session.Finished
		e.State = session.Idle
	case row.Type == "assistant":
		row.readReply(&e)
	case row.Type != "user":
		return e, false
	case row.HasToolResult():
		e.Returned = true
		n.Spawn = row.Outcome.subagent("")
		if row.Outcome.Status == "async_launched" {
			e.Launch = row.Outcome.Launch(format.WorkflowInput{})
		}
	case isLocalCommand(row.Text()):
		return e, false
	default:
		readPrompt(row.Text(), &e, &n)
	}
	e.Private = session.Pack(n)
	return e, true
}

func (row transcriptRow) readReply(e *session.Event) {
	e.Kind = session.Progressed
	e.Text = row.Preview()
	e.Model = row.Model()
	if end := row.End(); end != "" {
		e.Kind = session.Finished
		e.State = end
	}
}

// isLocalCommand recognises a slash command or a shell escape, which begins no turn.
func isLocalCommand(text string) bool {
	return strings.HasPrefix(text, "<command-") || strings.HasPrefix(text, "<local-command-") || strings.HasPrefix(text, "<bash-")
}

// resumesLead recognises what sets the lead to work with no prompt: a hook that refuses its stop, or a teammate's message.
func (row transcriptRow) resumesLead() bool {
	return row.RefusesStop() || row.Type == "user" && strings.HasPrefix(row.Text(), "Another Claude session sent")
}
