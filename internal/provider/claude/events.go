package claude

import (
	"cmp"
	"os"
	"strings"

	format "muster/detector/claude"
	"muster/internal/lenient"
	"muster/internal/provider/commandhook"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// Claude's own kinds of event.
const (
	// notified: the end of some background work began a turn.
	notified session.Kind = "notified"
	// compacted: a compaction that a person asked for has ended.
	compacted session.Kind = "compacted"
	// turnTimed: the transcript has closed a turn, and does not say how it ended.
	turnTimed session.Kind = "turn-timed"
)

// news is what an event of Claude's says beyond a session.Event.
type news struct {
	// TaskList is the name that the user gave the list of tasks, if any.
	TaskList string `json:"task_list,omitempty"`
	// Call is the id of a call of delegate_task.
	Call string `json:"call,omitempty"`
	// Early means that a request's hook ran before the session file said "waiting".
	Early bool `json:"early,omitempty"`
	// Spawn is a subagent that the lead asked for. It has an ID once it runs.
	Spawn *session.Subagent `json:"spawn,omitempty"`
	// Ended is the background work whose end the lead has heard of.
	Ended *background `json:"ended,omitempty"`
	// Waiting is a subagent that has ended its turn and waits for its own background work.
	Waiting string `json:"waiting,omitempty"`
	// Shell is a command that a subagent has left running in the background.
	Shell string `json:"shell,omitempty"`
	// Running is all that goes on in the background as a turn ends. It is nil if Claude does not say.
	Running []background `json:"running,omitzero"`
}

// background is a run, a subagent or a command that goes on beside the lead. Only a subagent's has a State while it runs.
type background struct {
	ID    string        `json:"id"`
	State session.State `json:"state,omitempty"`
	Label string        `json:"label,omitempty"`
	// Teammate marks an entry whose ID is not the agent's, and which is listed at rest too.
	Teammate bool `json:"teammate,omitempty"`
}

// hookNames lists the hooks that muster needs. Claude Code 2.1.165 knows them
// all; a name that a version does not know opens a blocking dialog.
func hookNames() []string {
	return []string{
		"SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
		"PostToolUseFailure", "SubagentStart", "SubagentStop", "Stop", "StopFailure", "PostCompact",
	}
}

type payload struct {
	commandhook.Payload
	// Input takes the place of the common one in decoding.
	Input struct {
		toolcall.Input
		format.WorkflowInput
		SubagentType string `json:"subagent_type"`
	} `json:"tool_input"`
	Mode       string                          `json:"permission_mode"`
	Call       string                          `json:"tool_use_id"`
	Trigger    string                          `json:"trigger"`
	Error      string                          `json:"error"`
	Server     string                          `json:"mcp_server_name"`
	Message    string                          `json:"message"`
	Notice     string                          `json:"notification_type"`
	Window     contextWindow                   `json:"context_window"`
	Response   lenient.Later[toolResult]       `json:"tool_response"`
	Background lenient.Later[[]backgroundTask] `json:"background_tasks"`
}

type backgroundTask struct {
	ID          string `json:"id"`
	Type        string `json:"type"`
	Status      string `json:"status"`
	Description string `json:"description"`
}

// toolResult is the result of a tool that can start background work.
type toolResult struct {
	format.WorkflowResult
	Status      string `json:"status"`
	AgentID     string `json:"agentId"`
	Shell       string `json:"backgroundTaskId"`
	Description string `json:"description"`
}

// Events implements Spec.Events.
func (Provider) Events(data []byte, from session.Origin) ([]session.Event, error) {
	p, err := lenient.Decode[payload](data)
	if err != nil {
		return nil, err
	}
	p.Payload.Input = p.Input.Input
	e, err := p.Event()
	if err != nil || !p.classify(&e) {
		return nil, err
	}
	e.InRun = p.AgentType == "workflow-subagent" || strings.Contains(p.AgentTranscript, "/subagents/workflows/")
	e.Access, e.Mode = accessOf(p.Mode), lenient.ID(p.Mode)
	if p.Name == "SessionStart" && p.Source == "fork" {
		e.ForkedFrom = threadBeforeJob(from.Home, from.Process)
	}
	n := news{TaskList: text.Line(os.Getenv("CLAUDE_CODE_TASK_LIST_ID"))}
	if p.Name == "PreToolUse" && strings.HasSuffix(p.Tool, "__delegate_task") {
		n.Call = lenient.ID(p.Call)
	}
	if e.Kind == session.Asked {
		file, _ := readSessionFile(from.Home, from.Process)
		n.Early = !file.status().State.NeedsUser()
	}
	if p.Agent == "" {
		e.Context.Window = max(p.Window.Size, 0)
		p.addBackgroundWork(&e, &n)
	} else {
		p.addOwnWork(&n)
	}
	e.Private = session.Pack(n)
	return []session.Event{e}, nil
}

func (p payload) classify(e *session.Event) bool {
	switch {
	case p.Name == "SessionStart" && p.Source == "clear":
		e.Kind = session.Cleared
	case p.Name == "SessionEnd" && (p.Reason == "clear" || p.Reason == "resume"):
		// The process goes on, with another thread.
	case p.Name == "PostCompact" && p.Trigger == "manual":
		e.Kind = compacted
	case p.Name == "Elicitation":
		e.Kind = session.Asked
		e.State = session.Waiting
		e.Text = text.Line(strings.TrimPrefix(p.Server+": "+p.Message, ": "))
	case p.Name == "StopFailure" && p.Agent != "" && p.Error == "rate_limit":
		// It may only be paused, which its transcript tells.
		e.Kind = session.Progressed
	case p.Name == "Notification" && p.Notice == "worker_permission_prompt":
		return readTeammateRequest(p.Message, e)
	case p.Name == "StopFailure":
		e.Kind = session.Finished
		e.State = session.Failed
		e.Text = text.Prose(cmp.Or(p.LastMessage, p.Error))
	default:
		return p.Classify(e, questionTool)
	}
	return true
}

func accessOf(permissionMode string) session.Access {
	switch permissionMode {
	case "":
		return ""
	case "acceptEdits", "auto":
		return session.Edit
	case "bypassPermissions":
		return session.Full
	}
	return session.Read
}

// addBackgroundWork adds what the lead's hooks say about its runs and subagents.
func (p payload) addBackgroundWork(e *session.Event, n *news) {
	spawns := p.Tool == "Agent" || p.Tool == "Task"
	switch {
	case p.Name == "UserPromptSubmit":
		readPrompt(p.Prompt, e, n)
	case p.Name == "PostToolUse" && p.Tool == "Workflow":
		e.Launch = p.Response.Value().Launch(p.Input.WorkflowInput)
	case p.Name == "PreToolUse" && spawns:
		n.Spawn = &session.Subagent{Type: text.Line(cmp.Or(p.Input.SubagentType, "general-purpose")), Label: text.Line(p.Input.Description)}
	case p.Name == "PostToolUse" && spawns:
		n.Spawn = p.Response.Value().subagent(p.Input.Description)
	case p.Name == "Stop" && p.Background.Value() != nil:
		n.Running = p.stillRunning()
	}
}

func (p payload) stillRunning() []background {
	running := []background{}
	for _, task := range p.Background.Value() {
		live := task.Status == "" || task.Status == "running" || task.Status == "pending"
		switch {
		case !live || !text.SafeID(task.ID):
		case task.Type == "subagent":
			running = append(running, background{ID: task.ID, State: session.Working, Label: text.Line(task.Description)})
		default:
			running = append(running, background{ID: task.ID, Teammate: task.Type == "teammate"})
		}
	}
	return running
}

func (r toolResult) subagent(askedAs string) *session.Subagent {
	if !text.SafeID(r.AgentID) {
		return nil
	}
	s := &session.Subagent{ID: r.AgentID, Label: text.Line(cmp.Or(r.Description, askedAs))}
	if r.Status == "completed" {
		s.State = session.Done
	}
	return s
}

// readPrompt tells a person's prompt from the ones that Claude sends itself when background work ends.
func readPrompt(prompt string, e *session.Event, n *news) {
	if !strings.HasPrefix(strings.TrimSpace(prompt), "<task-notification>") {
		e.Kind = session.Prompted
		e.Text = text.Line(prompt)
		return
	}
	e.Kind = notified
	e.Text = ""
	// What follows the head is an agent's own text, and may quote anything.
	head, _, _ := strings.Cut(prompt, "<summary>")
	if strings.HasSuffix(tagged(prompt, "summary"), "is waiting on its own background work") {
		n.Waiting = lenient.ID(tagged(head, "task-id"))
		return
	}
	endings := map[string]session.State{"completed": session.Done, "failed": session.Failed, "killed": session.Stopped,
		"stopped": session.Stopped}
	if state, ended := endings[tagged(head, "status")]; ended {
		n.Ended = &background{ID: lenient.ID(tagged(head, "task-id")), State: state}
	}
}

func tagged(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	value, _, _ := strings.Cut(rest, "</"+tag+">")
	return value
}
