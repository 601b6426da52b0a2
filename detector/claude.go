package detector

import (
	"cmp"
	"strings"

	"muster/internal/board"
)

const claudeWorkflowAgent = "workflow-subagent"

// ClaudeEvents lists the hooks to register. Claude Code 2.1.165 knows them
// all; a name that a version does not know opens a blocking dialog.
func ClaudeEvents() []string {
	return []string{
		"SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
		"PostToolUseFailure", "SubagentStart", "SubagentStop", "Stop", "StopFailure", "PostCompact",
	}
}

type claudePayload struct {
	hookPayload
	Mode            string       `json:"permission_mode"`
	Call            string       `json:"tool_use_id"`
	Reason          string       `json:"reason"`
	Trigger         string       `json:"trigger"`
	Error           string       `json:"error"`
	Response        claudeResult `json:"tool_response"`
	AgentTranscript string       `json:"agent_transcript_path"`
	Background      []struct {
		ID          string `json:"id"`
		Type        string `json:"type"`
		Status      string `json:"status"`
		Description string `json:"description"`
	} `json:"background_tasks"`
}

// claudeResult is the result of the Workflow tool or the Agent tool.
type claudeResult struct {
	Status      string `json:"status"`
	RunID       string `json:"runId"`
	TaskID      string `json:"taskId"`
	Name        string `json:"workflowName"`
	Dir         string `json:"transcriptDir"`
	Script      string `json:"scriptPath"`
	AgentID     string `json:"agentId"`
	Description string `json:"description"`
}

func claudeHook(payload []byte) ([]board.Event, error) {
	p, err := Decode[claudePayload](payload)
	if err != nil {
		return nil, err
	}
	e, err := p.event()
	if err != nil {
		return nil, err
	}
	e.InWorkflow = p.AgentType == claudeWorkflowAgent || strings.Contains(p.AgentTranscript, "/subagents/workflows/")
	switch {
	case p.Event == "SessionStart" && p.Source == "compact":
	case p.Event == "SessionStart" && p.Source == "clear":
		e.Kind = board.Switched
	case p.Event == "SessionStart":
		e.Kind = board.Opened
	case p.Event == "SessionEnd" && (p.Reason == "clear" || p.Reason == "resume"):
	case p.Event == "PostCompact" && p.Trigger == "manual":
		e.Kind = board.Compacted
	case p.Event == "StopFailure":
		e.Kind, e.State, e.Text = board.Finished, board.Failed, board.Text(cmp.Or(p.LastMessage, p.Error))
	case !p.classify(&e, "AskUserQuestion"):
		return nil, nil
	}
	if e.Access = claudeAccess(p.Mode); p.Event == "PreToolUse" && strings.HasSuffix(p.Tool, "__delegate_task") {
		e.Call = safe(p.Call)
	}
	if p.Agent == "" {
		p.addEvidence(&e)
	}
	return []board.Event{e}, nil
}

func claudeAccess(mode string) board.Access {
	switch mode {
	case "":
		return ""
	case "acceptEdits", "auto":
		return board.Edit
	case "bypassPermissions":
		return board.Full
	}
	return board.Read
}

// addEvidence adds what the lead's hooks say about its workflows and subagents.
func (p claudePayload) addEvidence(e *board.Event) {
	spawns := p.Tool == "Agent" || p.Tool == "Task"
	switch {
	case p.Event == "UserPromptSubmit":
		claudePrompt(e, p.Prompt)
	case p.Event == "PostToolUse" && p.Tool == "Workflow":
		e.Launch = p.Response.launch(p.Input)
	case p.Event == "PreToolUse" && spawns:
		e.Spawn = &board.Child{Type: board.Text(cmp.Or(p.Input.SubagentType, "general-purpose")), Label: board.Text(p.Input.Description)}
	case p.Event == "PostToolUse" && spawns:
		e.Spawn = p.Response.subagent(p.Input)
	case p.Event == "Stop" && p.Background != nil:
		e.Listed = true
		for _, t := range p.Background {
			if t.Status != "" && t.Status != "running" && t.Status != "pending" || !board.SafeID(t.ID) {
				continue
			}
			task := board.Child{ID: t.ID}
			if t.Type == "subagent" {
				task.State, task.Label = board.Working, board.Text(t.Description)
			}
			e.Tasks = append(e.Tasks, task)
		}
	}
}

// launch returns nil unless the result carries a run's identifiers.
func (r claudeResult) launch(in ToolInput) *board.Launch {
	if !board.SafeID(r.RunID) || !board.SafeID(r.TaskID) {
		return nil
	}
	meta := ParseMeta(in.Script)
	return &board.Launch{
		RunID: r.RunID, TaskID: r.TaskID, Name: cmp.Or(board.Text(r.Name), meta.Name), Phases: meta.Phases,
		Dir: absolute(r.Dir), Script: absolute(r.Script), Resumed: in.Resume != "",
	}
}

func (r claudeResult) subagent(in ToolInput) *board.Child {
	if !board.SafeID(r.AgentID) {
		return nil
	}
	c := &board.Child{ID: r.AgentID, Label: board.Text(cmp.Or(r.Description, in.Description))}
	if r.Status == "completed" {
		c.State = board.Done
	}
	return c
}

// claudePrompt tells a person's prompt from the ones that Claude sends itself
// when background tasks end.
func claudePrompt(e *board.Event, prompt string) {
	const opening = "<task-notification>"
	if !strings.HasPrefix(strings.TrimSpace(prompt), opening) {
		e.Kind, e.Text = board.Prompted, board.Text(prompt)
		return
	}
	e.Kind, e.Text = board.Notified, ""
	// What follows the head is an agent's own text, and may quote anything.
	head, _, _ := strings.Cut(prompt, "<summary>")
	task := board.Child{ID: safe(tagged(head, "task-id"))}
	switch tagged(head, "status") {
	case "completed":
		task.State = board.Done
	case "failed":
		task.State = board.Failed
	case "killed", "stopped":
		task.State = board.Stopped
	default:
		return
	}
	e.Tasks = []board.Child{task}
}

func tagged(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	value, _, _ := strings.Cut(rest, "</"+tag+">")
	return value
}
