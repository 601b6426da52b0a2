package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/toolcall"
)

// The two tools whose dialogs ignore a bare allow.
const (
	questionTool = "AskUserQuestion"
	planTool     = "ExitPlanMode"
)

// permissionRequest is the waiting hook's payload.
type permissionRequest struct {
	commandhook.Payload
	// Args takes the place of the common Input in decoding.
	Args        json.RawMessage    `json:"tool_input"`
	Suggestions []permissionUpdate `json:"permission_suggestions"`
}

// Hold implements provider.Holder. A hook that waits hangs a run with no terminal, and holds back an ordinary subagent's dialog.
func (Provider) Hold(data []byte, from session.Origin) (*provider.Held, error) {
	if os.Getenv("CLAUDE_CODE_ENTRYPOINT") != "cli" {
		return nil, nil
	}
	p, err := lenient.Decode[permissionRequest](data)
	if err != nil {
		return nil, err
	}
	p.Input, _ = lenient.Decode[toolcall.Input](p.Args)
	e, err := p.Event()
	if err != nil || p.Name != "PermissionRequest" {
		return nil, err
	}
	p.Classify(&e, questionTool)
	s, err := store.Default()
	if err != nil {
		return nil, err
	}
	watch := &dialogWatch{store: s, from: from, asked: e, began: time.Now(), transcript: e.Transcript}
	if p.Agent != "" {
		record := provider.SessionRecord(s, from.SessionOf(e.Thread))
		record.Transcripts = append(record.Transcripts, e.Transcript)
		if watch.transcript = runAgentTranscript(record, p.Agent); watch.transcript == "" {
			return nil, nil
		}
	}
	asked := p.whole()
	asked.Request.State = e.State
	decision := func(a board.Answer) ([]byte, error) { return p.decision(asked.Request.Questions, a) }
	// While others ask, the session file goes on saying "waiting", so nothing else would take this request off the board.
	settled := &session.Event{Kind: session.Progressed, Thread: e.Thread, Agent: e.Agent, InRun: e.Agent != ""}
	return &provider.Held{Asked: asked, Thread: e.Thread, Open: watch.open, Decision: decision, Settled: settled}, nil
}

// runAgentTranscript returns "" for an agent that is in no run. Its type cannot tell.
func runAgentTranscript(r *session.Record, agent string) string {
	for _, dir := range sessionDirs(r) {
		workflows := filepath.Join(dir, "subagents", "workflows")
		runs, _ := os.ReadDir(workflows)
		for _, run := range runs {
			stem := filepath.Join(workflows, run.Name(), "agent-"+agent)
			if _, err := os.Stat(stem + ".meta.json"); err == nil {
				return stem + ".jsonl"
			}
		}
	}
	return ""
}

// whole returns all that an answer would decide.
func (p permissionRequest) whole() provider.Asked {
	asked := provider.Asked{Agent: p.Agent, Request: toolcall.Request(p.Tool, p.Args)}
	r := &asked.Request
	// A plan or a question is shown without the call's other arguments, which only these two tools can do without.
	r.Partial = p.Tool == "" || len(p.Args) == 0 ||
		(r.Plan != "") != (p.Tool == planTool) || (len(r.Questions) > 0) != (p.Tool == questionTool)
	r.Lasting = describeUpdates(p.lasting())
	input, _ := lenient.Decode[struct {
		Questions []struct{ Options []struct{ Preview string } }
	}](p.Args)
	for i, question := range r.Questions {
		if slices.ContainsFunc(r.Questions[:i], func(q board.Question) bool { return q.Text == question.Text }) {
			asked.Why = "Two of these questions have the same words, so an answer from here could go to the wrong one."
		}
		for j, option := range input.Questions[i].Options {
			shown := &question.Options[j].Description
			*shown = strings.Trim(*shown+"\n"+option.Preview, "\n")
		}
	}
	return asked
}

// decision saves no rule in a file. Nor does it interrupt: that would stop a command that the pane has allowed.
func (p permissionRequest) decision(questions []board.Question, a board.Answer) ([]byte, error) {
	type decision struct {
		Behavior string                     `json:"behavior"`
		Message  string                     `json:"message,omitempty"`
		Input    map[string]json.RawMessage `json:"updatedInput,omitempty"`
		Updates  []permissionUpdate         `json:"updatedPermissions,omitempty"`
	}
	type output struct {
		Event    string   `json:"hookEventName"`
		Decision decision `json:"decision"`
	}
	d := decision{Behavior: "allow"}
	input, _ := lenient.Decode[map[string]json.RawMessage](p.Args)
	switch {
	case !a.Allow:
		d = decision{Behavior: "deny", Message: cmp.Or(strings.TrimSpace(a.Reason), "The user denied this.")}
	case p.Tool == planTool:
		// Any other argument, such as permissions that the plan asks for, was not on screen.
		maps.DeleteFunc(input, func(name string, _ json.RawMessage) bool { return name != "plan" && name != "planFilePath" })
		d.Input = input
		// Without a mode, Claude returns to the one that it had before planning, which may ask for nothing.
		d.Updates = []permissionUpdate{setMode("default")}
	case p.Tool == questionTool:
		answers := map[string]string{}
		for i, question := range questions {
			answers[question.Text] = strings.Join(a.Replies[i].Words(question), ", ")
		}
		input["answers"], _ = json.Marshal(answers)
		d.Input = input
	}
	if a.ForSession {
		d.Updates = p.lasting()
	}
	return json.Marshal(map[string]output{"hookSpecificOutput": {p.Name, d}})
}

// WhyNotHeld implements provider.Holder.
func (p Provider) WhyNotHeld(s *board.Session, agent string) string {
	home := p.Home().Dir()
	if s.Record != nil {
		home = cmp.Or(s.Record.Home, home)
	}
	switch {
	case agent != "" && s.Record != nil && runAgentTranscript(s.Record, agent) == "":
		return "Claude lets only its pane answer an ordinary subagent or a teammate."
	case !hasAskHook(filepath.Join(home, "settings.json")):
		return "The hook that takes answers is not installed: run muster install claude, and start Claude again."
	}
	return "No hook waits for this request: it has been answered, only the pane takes its kind, or Claude started before muster install."
}
