package gemini

import (
	"cmp"
	"encoding/json"
	"strings"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// noResponse stands for the answer of a turn in which the model said nothing, as after an API error.
const noResponse = "[no response text]"

// hookNames are the events that muster needs. PreCompress is not one: it fires before every request, and nothing marks its end.
func hookNames() []string {
	return []string{"SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "SessionEnd"}
}

// hookPayload is the input of a hook.
type hookPayload struct {
	commandhook.Payload
	Input        arguments     `json:"tool_input"`
	Outcome      toolOutcome   `json:"tool_response"`
	Answer       string        `json:"prompt_response"`
	Notification string        `json:"notification_type"`
	Dialog       dialogDetails `json:"details"`
}

// dialogDetails is what a notification tells of a permission prompt or a question.
type dialogDetails struct {
	Type, Title, Command, FileName, ToolName string
}

// toolOutcome is read only for a subagent's call.
type toolOutcome struct {
	Error         struct{ Message string }
	ReturnDisplay struct {
		State, Result, TerminateReason string
		RecentActivity                 []struct{ Content, Status string }
	}
}

// news is the private part of an event.
type news struct {
	// Call is the tool call that begins or ends, or all that a dialog tells of the one that it is about.
	Call openCall `json:"call,omitzero"`
	// Child is set if that call is a subagent.
	Child *childNews `json:"child,omitempty"`
}

// childNews tells of a subagent's start or, with a State, of its end.
type childNews struct {
	// Task is the digest of its prompt, which is all that ties its hooks to each other and to its transcript.
	Task, Type, Label string
	State             session.State
	Text              string
}

// Events implements Spec.Events.
func (Provider) Events(payload []byte, from session.Origin) ([]session.Event, error) {
	p, err := lenient.Decode[hookPayload](payload)
	if err != nil {
		return nil, err
	}
	e, err := p.Event()
	if err != nil || !p.classify(&e) {
		return nil, err
	}
	e.Quit = e.Quit && !provider.LostItsPane(from)
	return []session.Event{e}, nil
}

// classify fills in an event, and reports whether muster has a use for it.
func (p hookPayload) classify(e *session.Event) bool {
	switch p.Name {
	case "SessionStart":
		e.Kind = session.Opened
		if p.Source == "clear" {
			e.Kind = session.Cleared
		}
	case "BeforeAgent":
		e.Kind = session.Prompted
		e.Text = text.Line(p.Prompt)
	case "BeforeTool":
		e.Kind = session.Progressed
		e.Text = p.Input.preview(p.Tool, p.Dir)
		e.Private = session.Pack(p.callNews())
	case "AfterTool":
		e.Kind = session.Progressed
		e.Returned = true
		e.Call = p.Input.preview(p.Tool, p.Dir)
		e.Private = session.Pack(p.callNews())
	case "Notification":
		e.Kind = session.Asked
		e.Private = session.Pack(news{Call: p.Dialog.call(p.Dir)})
		return p.Notification == "ToolPermission"
	case "AfterAgent":
		e.Kind = session.Finished
		e.State = session.Done
		if p.Answer != noResponse {
			e.Text = text.Prose(p.Answer)
		}
	case "SessionEnd":
		e.Kind = session.Closed
		e.Quit = true
		return p.Reason != "clear"
	default:
		return false
	}
	return true
}

func (p hookPayload) callNews() news {
	n := news{Call: p.Input.call(p.Tool, p.Dir)}
	if p.Tool != agentTool {
		return n
	}
	n.Child = &childNews{Task: taskDigest(p.Input.Prompt), Type: text.Line(p.Input.AgentName), Label: text.Gist(p.Input.Prompt)}
	if p.Name == "AfterTool" {
		n.Child.State, n.Child.Text = p.Outcome.ending()
	}
	return n
}

// call describes the call that a dialog is about, in case its own hook went unheard.
func (d dialogDetails) call(dir string) openCall {
	switch {
	case d.Type == questionTool:
		return openCall{Target: questionTool, Request: "Question"}
	case d.Command != "":
		return arguments{Input: toolcall.Input{Command: d.Command}}.call(shellTool, dir)
	}
	target := text.Line(cmp.Or(d.FileName, d.ToolName))
	if d.Type == planTool {
		target = planTool
	}
	return openCall{Target: target, Request: text.Excerpt("Allow: " + cmp.Or(target, d.Title, "a tool call"))}
}

// ending says how a subagent ended, and with what words.
func (o toolOutcome) ending() (session.State, string) {
	shown := o.ReturnDisplay
	switch {
	case shown.State == "cancelled" || shown.TerminateReason == "ABORTED":
		return session.Stopped, ""
	case shown.State == "error" || o.Error.Message != "":
		reason := o.Error.Message
		for _, activity := range shown.RecentActivity {
			if activity.Status == "error" {
				reason = strings.TrimPrefix(activity.Content, "Error: ")
			}
		}
		return session.Failed, text.Line(plainError(reason))
	case shown.TerminateReason != "" && shown.TerminateReason != "GOAL":
		return session.Failed, text.Line("Ended early: " + shown.TerminateReason)
	}
	return session.Done, text.Prose(plainResult(json.RawMessage(shown.Result)))
}
