package demo

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/store"
)

// lead is an agent whose hooks have the form that Claude Code and Codex share.
type lead struct {
	*stage
	from        board.Origin
	thread, dir string
}

func (s *stage) lead(provider board.Provider, thread, dir string) lead {
	return lead{s, s.origin(provider), thread, dir}
}

func (l lead) files() string { return filepath.Join(l.from.Home, "projects", l.thread) }

func (l lead) event(at int, name, fields string) {
	l.at(at, func() {
		common := jsonf(`"hook_event_name":%s,"session_id":%s,"cwd":%s,"transcript_path":%s`, name, l.thread, l.dir, l.files()+".jsonl")
		l.hook(l.from, "{"+common+","+fields+"}")
	})
}

func (l lead) prompt(at int, model, text string) {
	l.event(at, "UserPromptSubmit", jsonf(`"model":%s,"prompt":%s`, model, text))
}

func (l lead) stop(at int, text string) {
	l.event(at, "Stop", jsonf(`"last_assistant_message":%s`, text))
}

// tool splits "Read main.go" into a tool's name and its input.
func tool(call string) (name, input string) {
	name, subject, _ := strings.Cut(call, " ")
	return name, jsonf(`{"command":%s}`, subject)
}

func (l lead) call(at int, event, call string) {
	name, input := tool(call)
	l.event(at, event, jsonf(`"tool_name":%s,"tool_input":`, name)+input)
}

// workflow is a run of Claude's.
type workflow struct {
	lead
	id string
}

func (l lead) workflow(at int, name string, phases ...string) workflow {
	w := workflow{l, "wf_" + store.Key(name)[:8]}
	script := "export const meta = {phases: [{title: '" + strings.Join(phases, "'}, {title: '") + "'}]}"
	l.event(at, "PostToolUse", jsonf(
		`"tool_name":"Workflow","tool_input":{"script":%s},"tool_response":{"runId":%s,"taskId":"w1","workflowName":%s}`, script, w.id, name))
	w.journal(at, `{"type":"launched"}`)
	return w
}

func (w workflow) path(name string) string {
	return filepath.Join(w.files(), "subagents", "workflows", w.id, name)
}

func (w workflow) journal(at int, line string) {
	w.at(at, func() { w.append(w.path("journal.jsonl"), line) })
}

// job is one attempt of a workflow agent. Its calls are spread over its time.
type job struct {
	phase, label, model string
	from, to            int
	calls               []string
	// An attempt with neither is abandoned.
	result, failure string
}

func (w workflow) run(j job) {
	id := fmt.Sprintf("a%s%d", store.Key(j.label), j.from)
	row := func(at int, rest string) {
		w.at(at, func() {
			w.append(w.path("agent-"+id+".jsonl"), jsonf(`{"timestamp":%s,`, w.now.Format(time.RFC3339Nano))+rest+"}")
		})
	}
	reply := func(at int, block string) {
		usage := fmt.Sprintf(`"usage":{"input_tokens":%d}`, 11_000+120*(at-j.from)+97*len(j.label))
		row(at, jsonf(`"type":"assistant","message":{"model":%s,`, j.model)+usage+`,"content":[`+block+`]}`)
	}
	w.journal(j.from, jsonf(`{"type":"started","key":%s,"agentId":%s,"label":%s,"phase":%s}`, j.label, id, j.label, j.phase))
	row(j.from, jsonf(`"type":"user","message":{"content":%s}`, j.label))
	for i, call := range j.calls {
		name, input := tool(call)
		reply(j.from+1+i*(j.to-j.from)/len(j.calls), jsonf(`{"type":"tool_use","name":%s,"input":`, name)+input+"}")
	}
	switch {
	case j.result != "":
		reply(j.to, jsonf(`{"type":"text","text":%s}`, j.result))
		w.journal(j.to, jsonf(`{"type":"result","key":%s,"agentId":%s,"result":%s}`, j.label, id, j.result))
	case j.failure != "":
		row(j.to, jsonf(`"type":"assistant","isApiErrorMessage":true,"message":{"content":%s}`, j.failure))
		w.journal(j.to, jsonf(`{"type":"failed","key":%s,"agentId":%s}`, j.label, id))
	}
}

func (w workflow) complete(at int) {
	w.at(at, func() {
		w.append(filepath.Join(w.files(), "workflows", w.id+".json"),
			jsonf(`{"taskId":"w1","status":"completed","timestamp":%s}`, w.now.Format(time.RFC3339Nano)))
	})
}
