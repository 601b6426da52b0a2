package gemini

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/session"
)

// maxOpenCalls bounds the calls that a record remembers. One that is refused never ends.
const maxOpenCalls = 16

// turnMemory is the private part of a record.
type turnMemory struct {
	// Start is the size of the transcript when the turn began. Any ending before that is an earlier turn's.
	Start int64      `json:"start,omitempty"`
	Calls []openCall `json:"calls,omitempty"`
}

// Fold implements Spec.Fold.
func (Provider) Fold(r *session.Record, e session.Event) {
	memory := session.Unpack[turnMemory](r.Private)
	n := session.Unpack[news](e.Private)
	switch e.Kind {
	case session.Opened, session.Cleared, session.Prompted:
		// Whatever is left belongs to a turn that Esc has ended.
		r.Requests, r.Subagents = nil, nil
		memory = turnMemory{Start: disk.Stat(e.Transcript).Size}
		r.Apply(e)
	case session.Progressed:
		if e.Returned {
			memory.endCall(r, e, n)
		} else {
			memory.beginCall(r, e, n)
		}
	case session.Asked:
		memory.ask(r, e, n.Call)
	case session.Finished:
		memory.Calls = nil
		endTurn(r, memory.withFailure(e))
	default:
		r.Apply(e)
	}
	r.Private = session.Pack(memory)
}

func (m *turnMemory) beginCall(r *session.Record, e session.Event, n news) {
	m.Calls = session.Newest(append(m.Calls, n.Call), maxOpenCalls)
	if n.Child == nil && hasLiveChild(r) {
		// A subagent's calls come as the lead's. Its transcript tells whose they are.
		e.Text = ""
	}
	r.Apply(e)
	if n.Child != nil {
		r.AddSubagent(session.Subagent{ID: newChildID(r, n.Child.Task), Type: n.Child.Type, Label: n.Child.Label}, e.At)
	}
}

func (m *turnMemory) endCall(r *session.Record, e session.Event, n news) {
	m.Calls = withoutFirst(m.Calls, func(c openCall) bool { return c.Key == n.Call.Key })
	r.Requests = withoutFirst(r.Requests, func(q session.Request) bool { return q.ID == n.Call.Key })
	if r.Turn != session.Working {
		e.Kind = session.Noted
	}
	r.Apply(e)
	if n.Child == nil {
		return
	}
	i := slices.IndexFunc(r.Subagents, func(s session.Subagent) bool { return s.State.Live() && taskOf(s) == n.Child.Task })
	if i >= 0 {
		r.Subagents[i].Preview = n.Child.Text
		r.Subagents[i].End(n.Child.State, e.At)
	}
}

// ask opens a request for the latest call that fits the dialog. With the call's key for an id, it outlasts other calls' events.
func (m *turnMemory) ask(r *session.Record, e session.Event, dialog openCall) {
	asking := dialog
	for _, c := range slices.Backward(m.Calls) {
		if dialog.Key == "" && c.Target != agentTool && strings.HasSuffix(c.Target, dialog.Target) {
			asking = c
			break
		}
	}
	e.RequestID = asking.Key
	e.Text = asking.Request
	e.State = session.Blocked
	if dialog.Target == questionTool {
		e.State = session.Waiting
	}
	r.Apply(e)
}

// withFailure corrects the end of a turn by the transcript, since the hook reports an error as a success.
// The follower would do so too, but an alert needs it in the record.
func (m *turnMemory) withFailure(e session.Event) session.Event {
	const window = 16 << 10
	var lead chat
	lead.skipTo(max(m.Start, disk.Stat(e.Transcript).Size-window))
	lead.read(e.Transcript, e.Dir)
	if end := lead.ending; end.state == session.Failed && (end.certain || e.Text == "") {
		e.State = session.Failed
		e.Text = end.text
	}
	return e
}

// endTurn ends the lead's turn, and with it the subagents, which run inside it.
func endTurn(r *session.Record, e session.Event) {
	for i := range r.Subagents {
		r.Subagents[i].End(session.Stopped, e.At)
	}
	r.Apply(e)
}

// endedUnheard returns a copy of a record whose turn has ended with no hook to say so.
func endedUnheard(r *session.Record, state session.State, text string, at time.Time) *session.Record {
	r = r.Clone()
	endTurn(r, session.Event{Kind: session.Finished, State: state, Text: text, At: session.Latest(at, r.UpdatedAt)})
	return r
}

func hasLiveChild(r *session.Record) bool {
	return slices.ContainsFunc(r.Subagents, func(s session.Subagent) bool { return s.State.Live() })
}

// newChildID returns TASK-TURN-N, which differs between sessions, turns and subagents with the same prompt.
func newChildID(r *session.Record, task string) string {
	turn := digest(r.ID + r.PromptAt.String())[:4]
	for n := 1; ; n++ {
		if id := fmt.Sprintf("%s-%s-%d", task, turn, n); r.Subagent(id) == nil {
			return id
		}
	}
}

// taskOf returns the digest of a subagent's prompt.
func taskOf(s session.Subagent) string {
	task, _, _ := strings.Cut(s.ID, "-")
	return task
}

func withoutFirst[T any](list []T, matches func(T) bool) []T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
