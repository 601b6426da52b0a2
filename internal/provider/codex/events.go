package codex

import (
	"cmp"
	"math"
	"path/filepath"
	"strings"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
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
	// Input takes the place of the common one in decoding.
	Input struct {
		toolcall.Input
		// Task is what spawn_agent is given.
		Task string `json:"message"`
	} `json:"tool_input"`
	Response lenient.Later[string] `json:"tool_response"`
	Turn     string                `json:"turn_id"`
}

// Events implements Spec.Events.
func (Provider) Events(data []byte, _ session.Origin) ([]session.Event, error) {
	p, err := lenient.Decode[payload](data)
	if err != nil {
		return nil, err
	}
	p.Tool = strings.TrimPrefix(p.Tool, "collaboration")
	p.Payload.Input = p.Input.Input
	if p.Tool == patchTool {
		p.Tool = editTool
		p.Payload.Input = toolcall.Input{FilePath: outline(parsePatch(p.Input.Command, p.Dir))}
	}
	p.LastMessage = plainAnswer(p.LastMessage)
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
	head := firstLine(e.Transcript)
	if main := mainThreadOf(head); main != "" {
		return asSideChat(e, main), nil
	}
	if e.Agent == "" {
		e.Transcript = ownTranscript(e.Thread, e.Transcript, head)
	}
	return append([]session.Event{e}, p.naming()...), nil
}

// ownTranscript returns a thread's transcript, given the one that a hook names and its first line. They differ during /review,
// whose hooks name the reviewer's. That one has other approvals and figures than the thread, and none of its later turns.
func ownTranscript(thread, named string, head []byte) string {
	if strings.Contains(filepath.Base(named), thread) {
		return named
	}
	row, _ := lenient.Decode[transcriptRow](head)
	if row.Payload.Origin.Subagent != "review" {
		return named
	}
	return cmp.Or(findTranscript(thread, math.MaxInt), named)
}

// naming names a subagent after its task. With the older tools Codex gives it only a nickname.
func (p payload) naming() []session.Event {
	if p.Name != "PostToolUse" || !strings.HasSuffix(p.Tool, "spawn_agent") || p.Input.TaskName != "" {
		return nil
	}
	spawned, _ := lenient.Decode[struct {
		ID string `json:"agent_id"`
	}]([]byte(p.Response.Value()))
	if !text.SafeID(spawned.ID) {
		return nil
	}
	return []session.Event{{Kind: named, Thread: p.Session, Agent: spawned.ID, Title: text.Gist(p.Input.Task)}}
}
