package opencode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// fellIdle is 1.x's one event for the end of a turn. It follows success, a rejection, an error and Esc alike.
const fellIdle session.Kind = "fell-idle"

// news is what an event of opencode's says beyond a session.Event.
type news struct {
	// IdleMeans is what fellIdle would mean from now on: Done, or Idle for a turn cut short.
	IdleMeans session.State `json:"idle_means,omitempty"`
	// Command is one that begins, or with no Request the one that a request is about.
	Command command `json:"command,omitzero"`
}

// command is a call of the shell, and how a request to allow it reads. 2.x's own request has only its pieces.
type command struct {
	Call    string `json:"call"`
	Request string `json:"request,omitempty"`
}

type event struct {
	session.Event
	news
}

// Events takes one event of the plugin's, or a list of them.
func (Provider) Events(payload []byte, from session.Origin) ([]session.Event, error) {
	batch := []json.RawMessage{payload}
	if bytes.HasPrefix(bytes.TrimSpace(payload), []byte("[")) {
		batch = nil
		if err := json.Unmarshal(payload, &batch); err != nil {
			return nil, err
		}
	}
	var events []session.Event
	var faults error
	for _, raw := range batch {
		forwarded, err := lenient.Decode[pluginEvent](raw)
		if err == nil && forwarded.Type == "" {
			err = errors.New("no type")
		}
		faults = errors.Join(faults, err)
		if e, ok := forwarded.event(); ok {
			if e.Kind == session.Opened && !from.Shared {
				// No event tells which thread it has reopened.
				e.Thread = commandLine(proc.Args(from.Process.PID)).reopens()
			}
			e.Private = session.Pack(e.news)
			events = append(events, e.Event)
		}
	}
	if len(events) > 0 {
		// One odd event must not cost the others.
		return events, nil
	}
	return nil, faults
}

func (p pluginEvent) event() (e event, ok bool) {
	d := cmp.Or(p.Properties, p.Data, &eventData{})
	e.Kind = session.Noted
	e.Thread = lenient.ID(cmp.Or(d.Session, d.Form.Session, d.Part.Session, d.Info.ID))
	switch {
	case p.Type == "muster.started":
		e.Kind = session.Opened
		e.Dir = lenient.Path(p.Dir)
		return e, true
	case e.Thread == "":
		return e, false
	case p.Type == "muster.access":
		e.Access = accessOf(p.Rules)
		return e, true
	}
	known := d.readThread(p.Type, &e) || d.readTurn(p.Type, &e) || d.readProgress(p.Type, p.Dir, &e) || d.readRequest(p.Type, &e)
	if parent := lenient.ID(cmp.Or(p.Parent, d.Info.Parent, d.Parent)); parent != "" {
		e.Agent = e.Thread
		e.Thread = parent
		if e.Kind == session.Switched {
			e.Kind = session.Started
		}
	}
	return e, known
}

func (d *eventData) readThread(kind string, e *event) bool {
	switch kind {
	case "session.created":
		e.Kind = session.Switched
	case "session.updated", "session.renamed", "session.usage.updated":
	default:
		return false
	}
	info := d.threadInfo
	if d.Info.ID != "" {
		info = d.Info
	}
	e.Dir = lenient.Path(cmp.Or(info.Dir, info.Location.Dir))
	e.Model = text.Line(info.Model.ID)
	e.Tokens = info.Tokens.Total()
	e.Usage = session.Usage{Tokens: e.Tokens, CostUSD: max(info.Cost, 0)}
	// A new thread is named for the time until the model has named it.
	e.Title = text.Line(regexp.MustCompile(`^(New|Child) session - .*| \(@\S+ subagent\)$`).ReplaceAllString(info.Title, ""))
	return true
}

func (d *eventData) readTurn(kind string, e *event) bool {
	switch {
	case kind == "message.part.updated" && d.Part.Type == "text" && d.Part.Time == nil && !d.Part.Synthetic && !d.Part.Ignored:
		e.Kind = session.Prompted
		e.Text = text.Line(d.Part.Text)
		e.IdleMeans = session.Idle
	case kind == "session.inbox.enqueued" && d.Item.Type == "user":
		e.Kind = session.Prompted
		e.Text = text.Line(d.Item.Payload.Text)
	case kind == "session.status" && d.Status.Type == "busy", kind == "session.execution.started":
		e.Kind = session.Started
	case kind == "session.step.started":
		e.Kind = session.Started
		e.Model = text.Line(d.Model.ID)
		// A step begins once the calls of the last have ended.
		e.Returned = true
	case kind == "session.status" && d.Status.Type == "retry", kind == "session.retry.scheduled":
		e.Kind = session.Started
		e.Text = text.Line("Retrying: " + cmp.Or(d.Status.Message, d.Error.Text()))
		e.IdleMeans = session.Idle
	case kind == "session.status" && d.Status.Type == "idle", kind == "session.idle":
		e.Kind = fellIdle
	case kind == "session.execution.succeeded":
		e.Kind, e.State = session.Finished, session.Done
	case kind == "session.execution.interrupted", kind == "session.error" && d.Error.Name == "MessageAbortedError":
		e.Kind, e.State = session.Finished, session.Idle
	case kind == "session.error" && d.Error.Name == "ContextOverflowError":
		// opencode compacts and goes on, if it can. Otherwise it falls idle.
		e.Text = d.Error.Text()
		e.IdleMeans = session.Failed
	case kind == "session.execution.failed", kind == "session.error":
		e.Kind, e.State = session.Finished, session.Failed
		e.Text = d.Error.Text()
	default:
		return false
	}
	provider.DemoteWakeUp(&e.Event)
	return true
}

// readProgress never starts a turn: parts still arrive after an idle.
func (d *eventData) readProgress(kind, dir string, e *event) bool {
	part := kind == "message.part.updated"
	switch {
	case part && d.Part.Type == "step-start":
		e.Returned = true
		e.IdleMeans = session.Done
	case part && d.Part.Type == "text" && d.Part.Time != nil:
		e.Text = text.Prose(d.Part.Text)
		e.IdleMeans = session.Done
	case part && d.Part.Type == "tool" && d.Part.State.Status == "running":
		e.Text = preview(d.Part.Tool, d.Part.State.Input, dir)
	case part && d.Part.Type == "step-finish":
		e.Context = d.Part.Tokens.Context()
		if d.Part.Reason == "tool-calls" {
			// Esc before the next request is sent brings no error.
			e.IdleMeans = session.Idle
		}
	case kind == "session.step.ended":
		e.Context = d.Tokens.Context()
	case kind == "session.text.ended":
		e.Text = text.Prose(d.Text)
	case kind == "session.tool.called":
		e.Text = preview(d.Name, d.Input, dir)
		if input, _ := lenient.Decode[toolcall.Input](d.Input); input.Command != "" {
			e.Command = command{Call: lenient.ID(d.ID), Request: input.Permission(d.Name, dir)}
		}
	default:
		return false
	}
	return true
}

func (d *eventData) readRequest(kind string, e *event) bool {
	switch kind {
	case "permission.asked":
		e.Kind, e.State = session.Asked, session.Blocked
		e.Text = d.permissionPreview()
		if d.isShell() {
			e.Command.Call = lenient.ID(d.Source.ID)
		}
	case "question.asked", "form.created":
		e.Kind, e.State = session.Asked, session.Waiting
		e.Text = d.question()
	case "permission.replied", "question.replied", "question.rejected", "form.replied", "form.cancelled":
		e.Kind = session.Answered
		if d.Reply == "reject" || kind == "question.rejected" {
			e.IdleMeans = session.Idle
		}
	default:
		return false
	}
	e.RequestID = lenient.ID(cmp.Or(d.Request, d.Form.ID, d.ID))
	return true
}

func (d *eventData) isShell() bool { return d.tool() == "bash" || d.tool() == "shell" }

func (d *eventData) permissionPreview() string {
	pieces := strings.Join(d.subjects(), "; ")
	if d.isShell() {
		return text.Excerpt("Allow: " + cmp.Or(d.metadata().Command, pieces))
	}
	return text.Excerpt("Allow: " + d.tool() + " " + pieces)
}

func (d *eventData) question() string {
	switch {
	case len(d.Questions) > 0:
		return text.Prose(d.Questions[0].Question)
	case len(d.Form.Fields) > 0:
		return cmp.Or(text.Prose(d.Form.Fields[0].Description), text.Line(d.Form.Title))
	}
	return text.Line(d.Form.Title)
}
