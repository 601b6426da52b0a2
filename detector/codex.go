package detector

import (
	"strings"

	"muster/internal/board"
)

// CodexEvents lists the hooks to register.
func CodexEvents() []string {
	return []string{
		"SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
		"SubagentStart", "SubagentStop", "Stop", "Interrupt",
	}
}

type codexPayload struct {
	hookPayload
	Turn            string `json:"turn_id"`
	AgentTranscript string `json:"agent_transcript_path"`
}

func codexHook(payload []byte) ([]board.Event, error) {
	p, err := Decode[codexPayload](payload)
	if err != nil {
		return nil, err
	}
	e, err := p.event()
	if err != nil {
		return nil, err
	}
	e.TurnID, p.Tool = safe(p.Turn), strings.TrimPrefix(p.Tool, "collaboration")
	switch {
	case p.Event == "SessionStart" && p.Source == "compact":
	case p.Event == "SessionStart":
		e.Kind = board.Opened
	case !p.classify(&e, "request_user_input"):
		return nil, nil
	}
	switch p.Event {
	case "SubagentStart":
		e.AgentTranscript = e.Transcript
	case "SubagentStop":
		e.AgentTranscript = absolute(p.AgentTranscript)
	}
	return []board.Event{e}, nil
}
