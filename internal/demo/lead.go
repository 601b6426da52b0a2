package demo

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/actor"
	"muster/internal/board"
	"muster/internal/store"
)

// lead schedules the hooks of a session's main agent.
type lead struct {
	*player
	actor.Lead
}

// lead starts a session. Its tmux socket does not exist, so it never claims a real pane.
func (p *player) lead(provider board.Provider, thread, dir string) lead {
	origin := board.Origin{
		Provider: provider,
		Process:  p.process(),
		Socket:   filepath.Join(p.root, "no-tmux"),
		Home:     filepath.Join(p.root, string(provider)),
	}
	return lead{p, actor.Lead{Origin: origin, Thread: thread, Dir: dir}}
}

func (l lead) hook(at int, payload string) {
	l.at(at, func() { l.check(l.Deliver(l.store, payload, l.now)) })
}

// event is a hook in the form that Claude Code and Codex share.
func (l lead) event(at int, name, fields string) { l.hook(at, l.Payload(name, fields)) }

func (l lead) prompt(at int, model, text string) {
	l.event(at, "UserPromptSubmit", actor.JSON(`"model":%s,"prompt":%s`, model, text))
}

func (l lead) stop(at int, text string) {
	l.event(at, "Stop", actor.JSON(`"last_assistant_message":%s`, text))
}

// tool splits "Read main.go" into a tool's name and its input.
func tool(call string) (name, input string) {
	name, subject, _ := strings.Cut(call, " ")
	return name, actor.JSON(`{"command":%s}`, subject)
}

func (l lead) call(at int, event, call string) {
	name, input := tool(call)
	l.event(at, event, actor.JSON(`"tool_name":%s,"tool_input":`, name)+input)
}

// workflow is a run of Claude's.
type workflow struct {
	lead
	actor.RunFiles
}

func (l lead) workflow(at int, name string, phases ...string) workflow {
	w := workflow{l, l.RunFiles("wf_"+store.Key(name)[:8], "w1")}
	l.event(at, "PostToolUse", w.LaunchFields(name, phases...))
	w.journal(at, `{"type":"launched"}`+"\n")
	return w
}

func (w workflow) journal(at int, line string) {
	w.at(at, func() { w.append(w.Journal(), line) })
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
	attempt := actor.Attempt{Key: j.label, ID: id, Label: j.label, Phase: j.phase}
	row := func(at int, rest string) {
		w.at(at, func() {
			w.append(w.Transcript(id), actor.JSON(`{"timestamp":%s,`, w.now.Format(time.RFC3339Nano))+rest+"}\n")
		})
	}
	reply := func(at int, block string) {
		usage := fmt.Sprintf(`"usage":{"input_tokens":%d}`, 11_000+120*(at-j.from)+97*len(j.label))
		row(at, actor.JSON(`"type":"assistant","message":{"model":%s,`, j.model)+usage+`,"content":[`+block+`]}`)
	}
	w.journal(j.from, attempt.Started())
	row(j.from, actor.JSON(`"type":"user","message":{"content":%s}`, j.label))
	for i, call := range j.calls {
		name, input := tool(call)
		reply(j.from+1+i*(j.to-j.from)/len(j.calls), actor.JSON(`{"type":"tool_use","name":%s,"input":`, name)+input+"}")
	}
	switch {
	case j.result != "":
		reply(j.to, actor.JSON(`{"type":"text","text":%s}`, j.result))
		w.journal(j.to, attempt.Finished(j.result))
	case j.failure != "":
		row(j.to, actor.JSON(`"type":"assistant","isApiErrorMessage":true,"message":{"content":%s}`, j.failure))
		w.journal(j.to, attempt.Failed())
	}
}

func (w workflow) complete(at int) {
	w.at(at, func() {
		record := actor.JSON(`{"taskId":%s,"status":"completed","timestamp":%s}`, w.Task, w.now.Format(time.RFC3339Nano))
		w.append(w.RunRecord(w.ID), record)
	})
}
