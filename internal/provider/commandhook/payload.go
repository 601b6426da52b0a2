// Package commandhook is the form of hooks that several agents share: a command
// that is named in a settings file, and gets one JSON object for each event.
// Payload reads that object, and File installs, removes and inspects such hooks.
package commandhook

import (
	"errors"

	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// Payload is the input of a hook, as far as the agents agree on it.
type Payload struct {
	Name            string         `json:"hook_event_name"`
	Session         string         `json:"session_id"`
	Transcript      string         `json:"transcript_path"`
	Dir             string         `json:"cwd"`
	Model           string         `json:"model"`
	Source          string         `json:"source"`
	Reason          string         `json:"reason"`
	Prompt          string         `json:"prompt"`
	Tool            string         `json:"tool_name"`
	Input           toolcall.Input `json:"tool_input"`
	LastMessage     string         `json:"last_assistant_message"`
	Agent           string         `json:"agent_id"`
	AgentType       string         `json:"agent_type"`
	AgentTranscript string         `json:"agent_transcript_path"`
}

// Event returns what any hook says, as a Noted event.
func (p Payload) Event() (session.Event, error) {
	switch {
	case p.Name == "":
		return session.Event{}, errors.New("no hook_event_name")
	case !text.SafeID(p.Session):
		return session.Event{}, errors.New("no usable session_id")
	case p.Agent != "" && !text.SafeID(p.Agent):
		return session.Event{}, errors.New("no usable agent_id")
	}
	return session.Event{
		Kind: session.Noted, Thread: p.Session, Dir: lenient.Path(p.Dir), Transcript: lenient.Path(p.Transcript),
		Model: text.Line(p.Model), Agent: p.Agent, AgentType: text.Line(p.AgentType),
	}, nil
}

// Classify fills in an event that the agents have in common, and reports whether
// this is one. questionTool is the tool with which the agent asks the user.
func (p Payload) Classify(e *session.Event, questionTool string) bool {
	switch p.Name {
	case "SessionStart":
		if p.Source != "compact" {
			e.Kind = session.Opened
		}
	case "UserPromptSubmit":
		e.Kind = session.Prompted
		e.Text = text.Line(p.Prompt)
	case "PreToolUse", "PermissionRequest":
		e.Kind, e.State, e.Text = p.call(questionTool)
	case "PostToolUse", "PostToolUseFailure":
		e.Kind = session.Progressed
		e.Returned = true
		e.Call = p.Input.Preview(p.Tool, p.Dir)
	case "SubagentStart":
		e.Kind = session.Started
		return p.Agent != ""
	case "Stop", "SubagentStop":
		e.Kind = session.Finished
		e.State = session.Done
		e.Text = text.Prose(p.LastMessage)
		return p.Agent != "" || p.Name == "Stop"
	case "Interrupt":
		e.Kind = session.Finished
		e.State = session.Idle
	case "SessionEnd":
		e.Kind = session.Closed
		// "other" is a signal, or the end of a run without a terminal.
		e.Quit = p.Reason != "other"
	default:
		return false
	}
	return true
}

func (p Payload) call(questionTool string) (session.Kind, session.State, string) {
	switch {
	case p.Tool == questionTool:
		return session.Asked, session.Waiting, text.Prose(p.Input.Subject(p.Dir))
	case p.Name == "PermissionRequest":
		return session.Asked, session.Blocked, p.Input.Permission(p.Tool, p.Dir)
	}
	return session.Progressed, "", p.Input.Preview(p.Tool, p.Dir)
}
