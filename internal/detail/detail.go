// Package detail finds out all that is known of one row, from the agents' own files and the
// records of tasks. It reads only when asked, keeps nothing, and costs about the same for a transcript of any size.
//
// Start at Reader.Read. Reader.Find turns an id into a row.
package detail

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/transcript"
)

// Reader reads details. It has no state, so any goroutine may use it.
type Reader struct {
	Store     store.Store
	Providers provider.Set
}

// Read returns a row's detail. It cannot fail: what is missing or unreadable becomes a note.
// To follow a live row, call it again.
func (r Reader) Read(s board.Subject) board.Detail {
	d := s.Summary()
	switch {
	case d.Host != "":
		d.Notes = append(d.Notes, "only the summary is known here; for the rest, run muster show on "+d.Host)
	case d.Kind == board.TaskDetail:
		r.addTask(&d)
	case d.Kind == board.GroupDetail:
		r.addGroup(&d)
	case s.Session.Record == nil:
	case d.Kind == board.AgentDetail:
		r.addAgent(&d, r.endingOf(s))
	default:
		r.addSession(&d)
	}
	if d.Host == "" {
		d.Answered = r.answered(s)
	}
	return d
}

// Earlier returns the turns of a session before the one that Read tells. Any other row has none.
func (r Reader) Earlier(s board.Subject) []board.Turn {
	if s.Group != nil || s.Agent != nil || s.Session.Record == nil {
		return nil
	}
	return transcript.Earlier(r.source(provider.Conversation{Record: s.Session.Record}))
}

func (r Reader) story(c provider.Conversation) transcript.Story {
	source := r.source(c)
	if source.Entries == nil {
		return transcript.Story{Fault: fmt.Errorf("muster cannot read the conversations of %s", text.Line(string(c.Record.Provider)))}
	}
	return transcript.Read(source, transcript.Question{Task: c.Agent != "", PromptAt: c.Record.PromptAt})
}

// source returns a conversation's transcript: the agent's own, or the one that the hook keeps for it. It is empty if there is neither.
func (r Reader) source(c provider.Conversation) (source transcript.Source) {
	switch p := r.Providers.Get(c.Record.Provider); {
	case p.Transcript != nil:
		source = p.Transcript(c)
	case p.Report != nil:
		thread := cmp.Or(c.Agent, c.Record.Thread)
		path := r.Store.Transcript(thread)
		if past := r.Store.PastTranscript(thread); !disk.Stat(path).Exists() && disk.Stat(past).Exists() {
			path = past
		}
		source = transcript.Kept(path)
	default:
		return source
	}
	entries := source.Entries
	source.Entries = func(line []byte) []transcript.Entry { return slices.DeleteFunc(entries(line), isWakeUp) }
	return source
}

// isWakeUp reports whether a prompt is really muster's message, which no person gave.
func isWakeUp(e transcript.Entry) bool {
	return (e.Kind == transcript.Prompted || e.Kind == transcript.Joined) && strings.HasPrefix(e.Text, provider.WakeMark)
}

func (r Reader) addSession(d *board.Detail) {
	s := d.Subject.Session
	record := s.Record
	story := r.story(provider.Conversation{Record: record})
	if record.PromptAt.IsZero() && (s.State == session.Idle || record.Turn == session.Idle || record.Thread == "") {
		// A session has no transcript before its first prompt.
		story.Fault = nil
	}
	tell(d, story)
	d.StartedAt = cmp.Or(record.PromptAt, story.StartedAt)
	if !d.State.Live() && !d.StartedAt.IsZero() {
		d.EndedAt = session.Latest(s.Since, d.StartedAt)
	}
	if todos := r.Providers.Get(record.Provider).Todos; todos != nil {
		if todos := todos(record); len(todos) > 0 {
			d.Todos = todos
		}
	}
	d.Requests = r.sessionRequests(s, story)
}

// tell adds a story to a detail. The board knows best how the row stands, so the story gives way to it.
func tell(d *board.Detail, story transcript.Story) {
	d.Account = story.Account
	if story.Fault != nil {
		d.Notes = append(d.Notes, story.Fault.Error())
	}
	for i, call := range d.Calls {
		if call.State == session.Working && !d.State.Live() {
			d.Calls[i].State = session.Stopped
		}
	}
	switch {
	case d.State == session.Failed && d.Error == "":
		d.Error = lastError(d)
	case d.State == session.Done && d.Result == "" && story.Fault != nil:
		d.Result = d.Preview
	case d.State == session.Done:
		d.Error = ""
	}
}

// lastError stands in for the error of a row whose transcript names none.
func lastError(d *board.Detail) string {
	if n := len(d.Calls); n > 0 && d.Calls[n-1].State == session.Failed && d.Kind == board.AgentDetail {
		return d.Calls[n-1].Error
	}
	// A failed row's preview is its error, unless it has only its last words to show.
	if d.Preview == text.Prose(d.Result) || d.Preview == text.Line(d.Result) {
		return ""
	}
	return d.Preview
}
