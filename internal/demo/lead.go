package demo

import (
	"fmt"
	"path/filepath"
	"time"

	"muster/internal/actor"
	"muster/internal/provider/codex"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

// lead schedules the hooks of a session's main agent.
type lead struct {
	*player
	actor.Lead
}

// lead starts a session. Its tmux socket does not exist, so it never claims a real pane.
func (p *player) lead(provider session.Provider, thread, dir string) lead {
	origin := session.Origin{
		Provider: provider,
		Process:  p.process(),
		Socket:   filepath.Join(p.root, "no-tmux"),
		Home:     filepath.Join(p.root, string(provider)),
	}
	l := lead{p, actor.Lead{Origin: origin, Thread: thread, Dir: dir}}
	p.leads = append(p.leads, l)
	return l
}

func (l lead) hook(at int, payload string) {
	l.at(at, func() { l.check(l.Deliver(l.store, payload, l.now)) })
}

// event is a hook in the form that Claude Code and Codex share.
func (l lead) event(at int, name, fields string) { l.hook(at, l.Payload(name, fields)) }

// transcript is the lead's own, as Claude Code or Codex writes it.
func (l lead) transcript() transcript {
	t := transcript{player: l.player, path: l.Files() + ".jsonl", format: claudeFormat{opus}}
	if l.Provider == codex.Name {
		t.format = codexFormat{}
	}
	return t
}

func (l lead) prompt(at int, model, text string) {
	l.transcript().prompt(at, text)
	l.event(at, "UserPromptSubmit", actor.JSON(`"model":%s,"prompt":%s`, model, text))
}

func (l lead) stop(at int, text string) {
	l.transcript().say(at, text)
	l.event(at, "Stop", actor.JSON(`"last_assistant_message":%s`, text))
}

func (l lead) toolHook(at int, event string, c call) {
	l.event(at, event, actor.JSON(`"tool_name":%s,"tool_input":`, c.tool())+c.input())
}

// work makes one call after another.
func (l lead) work(from, to int, calls ...call) {
	l.transcript().work(from, to, calls)
	for i, c := range calls {
		l.toolHook(share(from, to, i, len(calls)), "PreToolUse", c)
	}
}

// subagent runs an ordinary one of Claude's.
func (l lead) subagent(j job) {
	id := text.Slug(j.label)
	l.event(j.from, "PreToolUse", actor.JSON(`"tool_name":"Agent","tool_input":{"description":%s,"subagent_type":"Explore"}`, j.label))
	l.event(j.from, "SubagentStart", actor.JSON(`"agent_id":%s,"agent_type":"Explore"`, id))
	l.tell(j, filepath.Join(l.Files(), "subagents", "agent-"+id+".jsonl"))
	l.event(j.to, "SubagentStop", actor.JSON(`"agent_id":%s,"last_assistant_message":%s`, id, j.result))
}

// tell writes the transcript of a job.
func (l lead) tell(j job, path string) {
	format := claudeFormat{j.model}
	t := transcript{player: l.player, path: path, format: format}
	t.prompt(j.from, j.prompt)
	t.work(j.from+1, j.to, j.calls)
	switch {
	case j.result != "":
		t.say(j.to, j.result)
	case j.failure != "":
		t.add(j.to, format.failure(j.failure))
	}
}

// workflow is a run of Claude's.
type workflow struct {
	lead
	actor.RunFiles
}

func (l lead) workflow(at int, name string, phases ...string) workflow {
	w := workflow{l, l.RunFiles("wf_"+store.Key(name)[:8], "w1")}
	l.transcript().work(at, at, []call{call("Workflow " + name)})
	l.event(at, "PostToolUse", w.LaunchFields(name, phases...))
	w.journal(at, `{"type":"launched"}`+"\n")
	return w
}

func (w workflow) journal(at int, line string) {
	w.at(at, func() { w.append(w.Journal(), line) })
}

// job is one attempt of an agent of Claude's. Its calls are spread over its time.
type job struct {
	phase, label, model string
	from, to            int
	prompt              string
	calls               []call
	// An attempt with neither is abandoned.
	result, failure string
}

func (w workflow) run(j job) {
	id := fmt.Sprintf("a%s%d", store.Key(j.label), j.from)
	attempt := actor.Attempt{Key: j.label, ID: id, Label: j.label, Phase: j.phase}
	w.journal(j.from, attempt.Started())
	w.tell(j, w.Transcript(id))
	switch {
	case j.result != "":
		w.journal(j.to, attempt.Finished(j.result))
	case j.failure != "":
		w.journal(j.to, attempt.Failed())
	}
}

func (w workflow) complete(at int, result string) {
	w.at(at, func() {
		record := actor.JSON(`{"taskId":%s,"status":"completed","timestamp":%s,"result":%s}`,
			w.Task, w.now.Format(time.RFC3339Nano), result)
		w.append(w.RunRecord(w.ID), record)
	})
}
