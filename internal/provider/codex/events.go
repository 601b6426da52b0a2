package codex

import (
	"strings"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
	"muster/internal/session"
)

// hookNames lists the hooks to register.
func hookNames() []string {
	return []string{
		"SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
		"SubagentStart", "SubagentStop", "Stop", "Interrupt",
	}
}

type payload struct {
	commandhook.Payload
	Turn string `json:"turn_id"`
}

// Events implements Spec.Events.
func (Provider) Events(data []byte, _ session.Origin) ([]session.Event, error) {
	p, err := lenient.Decode[payload](data)
	if err != nil {
		return nil, err
	}
	p.Tool = strings.TrimPrefix(p.Tool, "collaboration")
	e, err := p.Event()
	if err != nil || !p.Classify(&e, "request_user_input") {
		return nil, err
	}
	e.TurnID = lenient.ID(p.Turn)
	provider.DemoteWakeUp(&e)
	switch p.Name {
	case "SubagentStart":
		e.AgentTranscript = e.Transcript
	case "SubagentStop":
		e.AgentTranscript = lenient.Path(p.AgentTranscript)
	case "PermissionRequest":
		if e.State == session.Blocked && reviewedByModel(e.Transcript, p.Turn) {
			e.Kind = sentToReview
		}
	}
	if main := mainThreadOf(e.Transcript); main != "" {
		return asSideChat(e, main), nil
	}
	return []session.Event{e}, nil
}
