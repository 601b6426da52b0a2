package detector

import (
	"errors"

	"muster/internal/board"
)

// hookPayload is the input of a hook, as far as Claude Code and Codex agree on it.
type hookPayload struct {
	Event       string    `json:"hook_event_name"`
	Session     string    `json:"session_id"`
	Transcript  string    `json:"transcript_path"`
	Dir         string    `json:"cwd"`
	Model       string    `json:"model"`
	Source      string    `json:"source"`
	Prompt      string    `json:"prompt"`
	Tool        string    `json:"tool_name"`
	Input       ToolInput `json:"tool_input"`
	LastMessage string    `json:"last_assistant_message"`
	Agent       string    `json:"agent_id"`
	AgentType   string    `json:"agent_type"`
}

// event returns what any hook says, as a Noted event.
func (p hookPayload) event() (board.Event, error) {
	switch {
	case p.Event == "":
		return board.Event{}, errors.New("no hook_event_name")
	case !board.SafeID(p.Session):
		return board.Event{}, errors.New("no usable session_id")
	case p.Agent != "" && !board.SafeID(p.Agent):
		return board.Event{}, errors.New("no usable agent_id")
	}
	return board.Event{
		Kind: board.Noted, Thread: p.Session, Dir: absolute(p.Dir), Transcript: absolute(p.Transcript),
		Model: board.Text(p.Model), Agent: p.Agent, AgentType: board.Text(p.AgentType),
	}, nil
}

// classify fills in the events that both programs have, and reports whether
// this is one. question is the tool with which the agent asks the user.
func (p hookPayload) classify(e *board.Event, question string) bool {
	switch p.Event {
	case "UserPromptSubmit":
		e.Kind, e.Text = board.Prompted, board.Text(p.Prompt)
	case "PreToolUse", "PermissionRequest":
		switch {
		case p.Tool == question:
			e.Kind, e.State, e.Text = board.Asked, board.Waiting, board.Text(p.Input.subject(p.Dir))
		case p.Event == "PermissionRequest":
			e.Kind, e.State, e.Text = board.Asked, board.Blocked, p.Input.permission(p.Tool, p.Dir)
		default:
			e.Kind, e.Text = board.Progressed, p.Input.Preview(p.Tool, p.Dir)
		}
	case "PostToolUse", "PostToolUseFailure":
		e.Kind = board.Progressed
	case "SubagentStart":
		e.Kind = board.Started
		return p.Agent != ""
	case "Stop", "SubagentStop":
		e.Kind, e.State, e.Text = board.Finished, board.Done, board.Text(p.LastMessage)
		return p.Agent != "" || p.Event == "Stop"
	case "Interrupt":
		e.Kind, e.State = board.Finished, board.Idle
	case "SessionEnd":
		e.Kind = board.Closed
	default:
		return false
	}
	return true
}
