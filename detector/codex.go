package detector

import (
	"cmp"
	"path"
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

// CodexRow is a line of a Codex transcript.
type CodexRow struct {
	Type    string `json:"type"`
	At      Time   `json:"timestamp"`
	Payload struct {
		Type        string `json:"type"`
		Turn        string `json:"turn_id"`
		LastMessage string `json:"last_agent_message"`
		Error       *struct {
			Message string `json:"message"`
		} `json:"error"`
		Info struct {
			Total struct {
				Tokens int `json:"total_tokens"`
			} `json:"total_token_usage"`
		} `json:"info"`
		Model      string `json:"model"`
		Originator string `json:"originator"`
		AgentPath  string `json:"agent_path"`
		Nickname   string `json:"agent_nickname"`
	} `json:"payload"`
}

// Turn returns what the row says of its turn, if anything: Working when it
// begins, then Done, Failed or Stopped, with the last words or the error.
func (r CodexRow) Turn() (state board.State, text string) {
	switch p := r.Payload; {
	case r.Type != "event_msg":
	case p.Type == "task_started":
		return board.Working, ""
	case p.Type == "turn_aborted":
		return board.Stopped, ""
	case p.Type == "task_complete" && p.Error != nil:
		return board.Failed, CodexError(p.Error.Message)
	case p.Type == "task_complete":
		return board.Done, board.Text(p.LastMessage)
	}
	return "", ""
}

// Label returns the name of a subagent, from its transcript's first row.
func (r CodexRow) Label() string {
	if r.Payload.AgentPath != "" {
		return board.Text(path.Base(r.Payload.AgentPath))
	}
	return board.Text(r.Payload.Nickname)
}

// CodexError unwraps a message that is an API's whole JSON reply.
func CodexError(message string) string {
	type reply struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	inner, _ := Decode[reply]([]byte(message))
	return board.Text(cmp.Or(inner.Error.Message, message))
}

// CodexTitle is a pane's title as Codex writes it.
type CodexTitle string

// NamesID reports whether the title holds a thread's id, which Codex cuts short.
func (t CodexTitle) NamesID(thread string) bool {
	const kept = 29
	return thread != "" && strings.Contains(string(t), thread[:min(len(thread), kept)])
}

// Names reports whether the title holds a thread's name, whole or cut short.
func (t CodexTitle) Names(name string) bool {
	for part := range strings.SplitSeq(string(t), " | ") {
		part = strings.TrimSpace(strings.TrimFunc(part, spinner))
		if head, cut := strings.CutSuffix(part, "..."); name != "" && (part == name || cut && head != "" && strings.HasPrefix(name, head)) {
			return true
		}
	}
	return false
}

// Busy reports whether the title shows work going on with no prompt open.
func (t CodexTitle) Busy() bool {
	return !strings.Contains(string(t), "Action Required") && strings.ContainsFunc(string(t), spinner)
}

func spinner(r rune) bool { return r >= '⠀' && r <= '⣿' }
