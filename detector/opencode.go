package detector

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"muster/internal/board"
)

// opencodeEvent is an event of either line of opencode, as muster's plugin forwards it.
type opencodeEvent struct {
	Type string `json:"type"`
	// 1.x has Properties, and 2.x has Data.
	Properties *opencodeData `json:"properties"`
	Data       *opencodeData `json:"data"`
	// The plugin adds these: where opencode runs, and the parent of the event's session.
	Dir    string `json:"directory"`
	Parent string `json:"parentID"`
	// Rules come with the plugin's own event, muster.access.
	Rules []opencodeRule `json:"rules"`
}

type opencodeData struct {
	opencodeSession
	Session string          `json:"sessionID"`
	Info    opencodeSession `json:"info"`
	Status  struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"status"`
	Error OpenCodeError `json:"error"`
	Part  OpenCodePart  `json:"part"`
	Item  struct {
		Type    string `json:"type"`
		Payload struct {
			Text string `json:"text"`
		} `json:"payload"`
	} `json:"item"`
	Text  string    `json:"text"`
	Name  string    `json:"name"`
	Input ToolInput `json:"input"`

	Request    string   `json:"requestID"`
	Reply      string   `json:"reply"`
	Permission string   `json:"permission"`
	Action     string   `json:"action"`
	Patterns   []string `json:"patterns"`
	Resources  []string `json:"resources"`
	Questions  []struct {
		Question string `json:"question"`
	} `json:"questions"`
	Form struct {
		ID      string `json:"id"`
		Session string `json:"sessionID"`
		Title   string `json:"title"`
		Fields  []struct {
			Description string `json:"description"`
		} `json:"fields"`
	} `json:"form"`
}

// opencodeSession is under "info" in 1.x, and is the event's own data in 2.x.
type opencodeSession struct {
	ID       string `json:"id"`
	Parent   string `json:"parentID"`
	Title    string `json:"title"`
	Dir      string `json:"directory"`
	Location struct {
		Dir string `json:"directory"`
	} `json:"location"`
	Model struct {
		ID string `json:"id"`
	} `json:"model"`
	Tokens OpenCodeTokens `json:"tokens"`
}

// OpenCodeTokens is a token count. Input leaves out what was cached.
type OpenCodeTokens struct {
	Input, Output, Reasoning int
	Cache                    struct{ Read, Write int }
}

// Total adds the kinds up.
func (t OpenCodeTokens) Total() int {
	return t.Input + t.Output + t.Reasoning + t.Cache.Read + t.Cache.Write
}

// OpenCodeError is an error of either line.
type OpenCodeError struct {
	Name, Type, Message string
	Data                struct{ Message string }
}

// Text says what went wrong.
func (e OpenCodeError) Text() string {
	return board.Text(cmp.Or(e.Data.Message, e.Message, e.Name, e.Type))
}

// OpenCodePart is a piece of a message.
type OpenCodePart struct {
	Type, Text, Tool, Reason string
	Session                  string `json:"sessionID"`
	Synthetic                bool
	// Only the assistant's text has a Time.
	Time   *struct{}
	Tokens OpenCodeTokens
	State  struct {
		Status, Error string
		Input         ToolInput
	}
}

// opencodeHook takes one event or a list of them.
func opencodeHook(payload []byte) ([]board.Event, error) {
	batch := []json.RawMessage{payload}
	if bytes.HasPrefix(bytes.TrimSpace(payload), []byte("[")) {
		if err := json.Unmarshal(bytes.Clone(payload), &batch); err != nil {
			return nil, err
		}
	}
	var events []board.Event
	var faults error
	for _, raw := range batch {
		o, err := Decode[opencodeEvent](raw)
		if err == nil && o.Type == "" {
			err = errors.New("no type")
		}
		if e, ok := o.event(); ok {
			events = append(events, e)
		}
		faults = errors.Join(faults, err)
	}
	if len(events) > 0 {
		// One odd event must not cost the others.
		return events, nil
	}
	return nil, faults
}

func (o opencodeEvent) event() (board.Event, bool) {
	d := cmp.Or(o.Properties, o.Data, &opencodeData{})
	e := board.Event{Kind: board.Noted, Peer: true, Thread: safe(cmp.Or(d.Session, d.Form.Session, d.Part.Session, d.Info.ID))}
	if o.Type == "muster.started" {
		e.Kind, e.Dir = board.Opened, absolute(o.Dir)
		return e, true
	}
	if o.Type == "muster.access" {
		e.Access = opencodeAccess(o.Rules)
		return e, e.Thread != ""
	}
	if e.Thread == "" || !d.session(o.Type, &e) && !d.turn(o.Type, &e) && !d.progress(o.Type, o.Dir, &e) && !d.ask(o.Type, &e) {
		return e, false
	}
	if parent := safe(cmp.Or(o.Parent, d.Info.Parent, d.Parent)); parent != "" {
		e.Thread, e.Agent = parent, e.Thread
		if e.Kind == board.Switched {
			e.Kind = board.Started
		}
	}
	return e, true
}

func (d *opencodeData) session(kind string, e *board.Event) bool {
	s := d.opencodeSession
	if d.Info.ID != "" {
		s = d.Info
	}
	switch kind {
	case "session.created":
		e.Kind = board.Switched
	case "session.updated", "session.renamed", "session.usage.updated":
	default:
		return false
	}
	e.Dir, e.Model, e.Tokens = absolute(cmp.Or(s.Dir, s.Location.Dir)), board.Text(s.Model.ID), s.Tokens.Total()
	// A new session is named for the time until the model has named it.
	e.Title = board.Text(regexp.MustCompile(`^(New|Child) session - .*| \(@\S+ subagent\)$`).ReplaceAllString(s.Title, ""))
	return true
}

// turn notes what 1.x's idle would mean, since that follows success, a
// rejection, an error and Esc alike.
func (d *opencodeData) turn(kind string, e *board.Event) bool {
	switch {
	case kind == "message.part.updated" && d.Part.Type == "text" && d.Part.Time == nil && !d.Part.Synthetic:
		e.Kind, e.Text, e.Rest = board.Prompted, board.Text(d.Part.Text), board.Idle
	case kind == "session.inbox.enqueued" && d.Item.Type == "user":
		e.Kind, e.Text = board.Prompted, board.Text(d.Item.Payload.Text)
	case kind == "session.status" && d.Status.Type == "busy", kind == "session.execution.started":
		e.Kind = board.Started
	case kind == "session.step.started":
		e.Kind, e.Model = board.Started, board.Text(d.Model.ID)
	case kind == "session.status" && d.Status.Type == "retry", kind == "session.retry.scheduled":
		e.Kind, e.Text, e.Rest = board.Started, board.Text("Retrying: "+cmp.Or(d.Status.Message, d.Error.Text())), board.Idle
	case kind == "session.status" && d.Status.Type == "idle", kind == "session.idle":
		e.Kind = board.Rested
	case kind == "session.execution.succeeded":
		e.Kind, e.State = board.Finished, board.Done
	case kind == "session.execution.interrupted", kind == "session.error" && d.Error.Name == "MessageAbortedError":
		e.Kind, e.State = board.Finished, board.Idle
	case kind == "session.execution.failed", kind == "session.error":
		e.Kind, e.State, e.Text = board.Finished, board.Failed, d.Error.Text()
	default:
		return false
	}
	return true
}

// progress never starts a turn: parts still arrive after an idle.
func (d *opencodeData) progress(kind, dir string, e *board.Event) bool {
	switch part := kind == "message.part.updated"; {
	case part && d.Part.Type == "step-start":
		e.Rest = board.Done
	case part && d.Part.Type == "text" && d.Part.Time != nil:
		e.Text, e.Rest = board.Text(d.Part.Text), board.Done
	case part && d.Part.Type == "tool" && d.Part.State.Status == "running":
		e.Text = d.Part.State.Input.Preview(d.Part.Tool, dir)
	case kind == "session.text.ended":
		e.Text = board.Text(d.Text)
	case kind == "session.tool.called":
		e.Text = d.Input.Preview(d.Name, dir)
	default:
		return false
	}
	return true
}

func (d *opencodeData) ask(kind string, e *board.Event) bool {
	e.AskID = safe(cmp.Or(d.Request, d.Form.ID, d.ID))
	switch kind {
	case "permission.asked":
		what := strings.Join(append(d.Patterns, d.Resources...), "; ")
		if tool := cmp.Or(d.Permission, d.Action); tool != "bash" && tool != "shell" {
			what = tool + " " + what
		}
		e.Kind, e.State, e.Text = board.Asked, board.Blocked, board.Text("Allow: "+what)
	case "question.asked", "form.created":
		e.Kind, e.State, e.Text = board.Asked, board.Waiting, board.Text(d.Form.Title)
		if len(d.Questions) > 0 {
			e.Text = board.Text(d.Questions[0].Question)
		} else if len(d.Form.Fields) > 0 {
			e.Text = cmp.Or(board.Text(d.Form.Fields[0].Description), e.Text)
		}
	case "permission.replied", "question.replied", "question.rejected", "form.replied", "form.cancelled":
		if e.Kind = board.Answered; d.Reply == "reject" || kind == "question.rejected" {
			e.Rest = board.Idle
		}
	default:
		return false
	}
	return true
}
