package pi

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/session"
	"muster/internal/text"
)

// maxOpenCalls bounds the tool calls that a record remembers.
const maxOpenCalls = 16

// memory is what a record keeps for Pi alone.
type memory struct {
	// Typed is the prompt as it was entered, before Pi expanded a skill or a template.
	Typed    string `json:"typed,omitempty"`
	Scripted bool   `json:"scripted,omitempty"`
	// Ending is how the turn would end if it settled now. An error may yet be retried.
	Ending session.State `json:"ending,omitempty"`
	Open   []call        `json:"open,omitempty"`
	// Before is how the row stood when a compaction began.
	Before *standing `json:"before,omitempty"`
	// Command is the last that the user ran since the last turn.
	Command *command `json:"command,omitempty"`
	// Gist is that of the turn's prompt, and RunName what its latest call has named a run. Either names the next run.
	Gist    string `json:"gist,omitempty"`
	RunName string `json:"run_name,omitempty"`
	// Children says where each subagent runs.
	Children map[string]child `json:"subagents,omitempty"`
}

type command struct {
	Preview string    `json:"preview"`
	At      time.Time `json:"at"`
}

type standing struct {
	Turn    session.State `json:"turn"`
	TurnAt  time.Time     `json:"turn_at"`
	WorkAt  time.Time     `json:"work_at"`
	Preview string        `json:"preview,omitempty"`
}

// child is a subagent inside the tool call Call, or in the background with its files in RunDir.
type child struct {
	Call   string `json:"call,omitempty"`
	RunDir string `json:"run_dir,omitempty"`
	// Exited means that its process has gone, whatever its files say.
	Exited bool `json:"exited,omitempty"`
}

// Fold implements Spec.Fold.
func (Provider) Fold(r *session.Record, e session.Event) {
	m := session.Unpack[memory](r.Private)
	n := session.Unpack[news](e.Private)
	switch {
	case e.Kind == ran:
		m.foldRun(r, e)
	case e.Agent != "":
		m.foldSubagent(r, e, n)
	case session.Late(e.At, r.UpdatedAt):
		r.Apply(e)
	default:
		m.foldLead(r, e, n)
	}
	maps.DeleteFunc(m.Children, func(id string, _ child) bool { return r.Subagent(id) == nil })
	r.Private = session.Pack(m)
}

func (m *memory) foldSubagent(r *session.Record, e session.Event, n news) {
	if e.Kind == session.Started {
		if m.Children == nil {
			m.Children = map[string]child{}
		}
		m.Children[e.Agent] = child{Call: n.Call.ID, RunDir: n.RunDir}
	}
	if e.Kind == runnerExited {
		if c, known := m.Children[e.Agent]; known {
			c.Exited = true
			m.Children[e.Agent] = c
		}
		return
	}
	r.Apply(e)
}

func (m *memory) foldLead(r *session.Record, e session.Event, n news) {
	m.Ending = cmp.Or(n.Ending, m.Ending)
	switch e.Kind {
	case session.Opened, session.Switched, session.Cleared:
		m.endTurn(r, e.At)
	case typed:
		// Text that is typed into a running turn joins that turn, and begins none.
		if r.Turn != session.Working {
			m.Typed, m.Scripted = e.Text, n.Scripted
		}
		e.Kind, e.Text = session.Noted, ""
	case session.Prompted:
		e.Text = cmp.Or(m.Typed, e.Text)
		m.Gist = text.Gist(e.Text)
		if m.Scripted {
			e.Kind, e.Text = session.Started, ""
		}
		m.beginTurn(r)
	case session.Started:
		m.beginTurn(r)
	case session.Progressed:
		m.noteCall(r, &e, n.Call)
	case commanded:
		// Before its first answer Pi writes no transcript, which alone tells of the command's end.
		if file := disk.Stat(e.Transcript); r.Turn != session.Working && file.Exists() {
			m.Command = &command{Preview: e.Text, At: e.At}
		}
		e.Kind, e.Text = session.Noted, ""
	case dialogOpened:
		m.openDialog(r, e, n.Dialog)
		return
	case settled:
		m.settle(r, e)
		return
	case compacting:
		m.Before = &standing{Turn: cmp.Or(r.Turn, session.Idle), TurnAt: r.TurnAt, WorkAt: r.WorkAt, Preview: r.Preview}
		e.Kind = session.Started
	case compacted:
		m.endCompaction(r, &e, n.Shrunk)
	}
	r.Apply(e)
}

func (m *memory) beginTurn(r *session.Record) {
	if r.Turn != session.Working || m.Before != nil {
		r.Preview = ""
	}
	m.Typed, m.Scripted, m.Before = "", false, nil
	m.Command = nil
}

func (m *memory) endTurn(r *session.Record, at time.Time) {
	m.stopSubagents(r, at, func(c child) bool { return c.Call != "" })
	stopForegroundRuns(r, at)
	*m = memory{Children: m.Children}
}

func (m *memory) stopSubagents(r *session.Record, at time.Time, which func(child) bool) {
	for i := range r.Subagents {
		if s := &r.Subagents[i]; which(m.Children[s.ID]) {
			s.End(session.Stopped, at)
		}
	}
}

func (m *memory) noteCall(r *session.Record, e *session.Event, c call) {
	// pi-subagents reports each launch of a run's step as a tool call, even while the lead rests.
	if r.Turn != session.Working || c.Tool == "subagent_launch" {
		e.Kind, e.Text, e.Returned = session.Noted, "", false
		return
	}
	if !e.Returned {
		m.Open = session.Newest(append(m.Open, c), maxOpenCalls)
		return
	}
	// An interrupted call does not tell what became of its subagents.
	m.stopSubagents(r, e.At, func(in child) bool { return in.Call != "" && in.Call == c.ID })
	i := slices.IndexFunc(m.Open, func(open call) bool { return open.ID == c.ID })
	if i < 0 {
		e.Returned = false
		return
	}
	e.Call = m.Open[i].Preview
	m.Open = slices.Delete(m.Open, i, i+1)
}

// openDialog leaves the turn as it is: an extension can ask at any time.
func (m *memory) openDialog(r *session.Record, e session.Event, kind string) {
	var during call
	if len(m.Open) > 0 {
		during = m.Open[len(m.Open)-1]
	}
	request := session.Request{ID: dialogID, State: session.Waiting, Text: cmp.Or(e.Text, during.Preview), At: e.At}
	switch {
	case kind == "confirm":
		request.State = session.Blocked
		request.Text = cmp.Or(during.Permission, e.Text)
	case kind == "custom" && !asksUser(during.Tool):
		// The user has opened a screen.
		return
	}
	e.Kind, e.Text, e.RequestID = session.Answered, "", dialogID
	r.Apply(e)
	r.Requests = append(r.Requests, request)
}

// asksUser reports whether a tool is named as one that puts a question, which it may draw as a screen of its own.
func asksUser(tool string) bool {
	tool = strings.ToLower(tool)
	return strings.HasPrefix(tool, "ask") || strings.Contains(tool, "question")
}

// settle leaves a dialog open, unless the turn was stopped: the turn need not have waited for it.
func (m *memory) settle(r *session.Record, e session.Event) {
	if r.Turn != session.Working {
		e.Kind = session.Noted
		r.Apply(e)
		return
	}
	e.Kind = session.Finished
	e.State = cmp.Or(e.State, m.Ending, session.Done)
	// The last words, or the error, came in an event of their own.
	e.Text = r.Preview
	if m.Before != nil {
		e.Text = m.Before.Preview
	}
	m.endTurn(r, e.At)
	dialogs := slices.Clone(r.Requests)
	r.Apply(e)
	if e.State != session.Idle {
		r.Requests = dialogs
	}
}

func (m *memory) endCompaction(r *session.Record, e *session.Event, shrunk bool) {
	e.Kind = session.Noted
	if shrunk {
		// Its size is unknown until the next answer.
		r.Context.Tokens = 0
	}
	if before := m.Before; before != nil {
		r.Turn, r.TurnAt, r.WorkAt, r.Preview = before.Turn, before.TurnAt, before.WorkAt, before.Preview
		m.Before = nil
	}
}
