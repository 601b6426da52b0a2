package feed_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/test/stage"
)

// scene is one Claude with one dashboard open.
type scene struct {
	*stage.Agent
	live func() board.Snapshot
}

func newScene(t *testing.T) scene {
	s := stage.New(t)
	c := scene{s.Agent(stage.Claude), s.Watch()}
	c.Event("SessionStart")
	return c
}

// shows holds both the open dashboard and a cold start to an outline.
func (c scene) shows(want string) {
	c.T.Helper()
	c.Shows(c.live, want)
	c.Shows(c.Board, want)
}

func (c scene) session() *board.Session { return c.Board().Cards[0].Sessions[0] }

func (c scene) group() *board.Group { return c.session().Groups[0] }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func reply(text string, tokens int) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":"m","model":"opus",`+
		`"content":[{"type":"text","text":%q}],"usage":{"input_tokens":%d,"output_tokens":1}}}`+"\n",
		time.Now().UTC().Format(time.RFC3339Nano), text, tokens-1)
}

const (
	apiError = `{"type":"assistant","isApiErrorMessage":true,` +
		`"message":{"model":"<synthetic>","content":[{"type":"text","text":"API Error: 400"}]}}` + "\n"
	interrupt = `{"type":"user","timestamp":"2020-01-01T00:00:00Z",` +
		`"message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}` + "\n"
)

func TestNoIdentifiersNoWorkflow(t *testing.T) {
	c := newScene(t)
	c.RunOf("stray", "t1").Start("a")
	for _, response := range []string{`"Syntax error"`, `{"taskId":"t1"}`, `{"runId":"../wf_stray","taskId":"t1"}`} {
		c.Event("PostToolUse", `"tool_name":"Workflow","tool_response":`+response)
	}
	c.Event("PostToolUse", `"tool_name":"Bash","tool_response":{"runId":"wf_stray","taskId":"t1"}`)
	c.shows("working")
}

func TestOnlyItsRecordEndsARun(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	c.Event("Stop", `"background_tasks":[{"id":"t1","type":"workflow","status":"running"}]`)
	r.Start("a", "b")
	r.Finish("a", "b")
	longAgo := time.Now().Add(-time.Hour)
	c.Check(os.Chtimes(r.Journal(), longAgo, longAgo))
	c.shows("working [x:working a:done b:done]")
	r.End("completed")
	c.shows("done [x:done a:done b:done]")
}

func TestRecordDecidesRows(t *testing.T) {
	for _, test := range []struct{ name, status, row, want string }{
		{"completed with a failure", "completed", `"agentId":"b","state":"error"`, "x:done a:done b:failed"},
		{"a stop is no failure", "killed", `"agentId":"b","state":"progress"`, "x:stopped a:done b:stopped"},
		{"a throw", "failed", `"agentId":"b","state":"start","startedAt":5`, "x:failed a:done b:stopped"},
		{"skipped", "completed", `"agentId":"b","state":"error","skipped":true`, "x:done a:done b:stopped"},
		{"queued ones never ran", "killed", `"label":"q","state":"start"`, "x:stopped a:done"},
		{"a retry's label", "completed", `"agentId":"b","state":"done","label":"b (retry 1)","attempt":2`, "x:done a:done b:done"},
		{"an unfamiliar status", "paused", `"agentId":"b","state":"dozing"`, "x:unknown a:done b:unknown"},
		{"unfamiliar field types", "completed", `"agentId":"b","state":"done","tokens":"many","startedAt":{}`, "x:done a:done b:done"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newScene(t)
			r := c.Launch("x", "t1")
			c.Event("Stop")
			r.Start("a", "b")
			r.End(test.status, `"agentId":"a","state":"done"`, test.row)
			c.shows("done [" + test.want + "]")
		})
	}
}

func TestRecordJoinsPhasesByTitleAndKeepsOrder(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	r.Start("b", "a")
	c.Write(r.RecordPath(), `{"taskId":"t1","status":"completed","phases":[{"title":"Plan"},{"title":"Build"}],"workflowProgress":[
		{"type":"workflow_phase","index":1,"title":"Plan"},{"type":"workflow_phase","index":3,"title":"Extra"},
		{"type":"workflow_agent","agentId":"a","state":"done","phaseIndex":1},
		{"type":"workflow_agent","agentId":"b","state":"done","phaseIndex":3},
		{"type":"workflow_agent","agentId":"c","state":"done","label":"c"}]}`)
	w := c.group()
	equal(t, "phases", strings.Join(stage.PhaseTitles(w), " "), "Plan Build Extra")
	var rows []string
	for _, a := range w.Agents {
		rows = append(rows, a.Label+"/"+a.Phase)
	}
	equal(t, "rows", strings.Join(rows, " "), "b/Extra a/Plan c/")
}

func TestJournalRows(t *testing.T) {
	const start = `{"type":"started","key":"k","agentId":"a1","label":"a"}`
	for _, test := range []struct {
		name, want string
		lines      []string
	}{
		{"a retry keeps its row", "a:working", []string{start, `{"type":"started","key":"k","agentId":"a2","label":"a"}`}},
		{"two calls share a label", "a:working a:working", []string{start, `{"type":"started","key":"l","agentId":"a2","label":"a"}`}},
		{"an end with no agent id", "a:done", []string{start, `{"type":"result","key":"k","agentId":""}`}},
		{"an end under another key", "a:failed", []string{start, `{"type":"failed","key":"l","agentId":"a1"}`}},
		{"an end with no start", "agent 1:done", []string{`{"type":"result","key":"k","agentId":"a1","result":{"n":1}}`}},
		{
			"an abandoned attempt's end", "a:working",
			[]string{start, `{"type":"started","key":"k","agentId":"a2"}`, `{"type":"failed","key":"k","agentId":"a1"}`},
		},
		{"unknown types are skipped", "a:working", []string{start, `{"type":"paused","key":"k"}`, "", `[]`}},
		{
			"a parent that makes no tree", "a:working b:working",
			[]string{start, `{"type":"started","key":"l","agentId":"b","label":"b","parentId":"b"}`},
		},
		{"other spacing and line ends", "a:done", []string{start + "\r", ` { "result" : null, "key" : "k", "type" : "result" }` + "\r"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newScene(t)
			c.Write(c.Launch("x", "t1").Journal(), strings.Join(test.lines, "\n")+"\n")
			c.shows("working [x:working " + test.want + "]")
		})
	}
}

func TestJournalOrRecordBeforeTheAgentsFiles(t *testing.T) {
	for _, first := range []string{"journal", "record"} {
		t.Run(first, func(t *testing.T) {
			c := newScene(t)
			r := c.Launch("x", "t1")
			want := "working [x:working a:done]"
			if first == "journal" {
				r.Start("a")
				r.Finish("a")
			} else {
				r.End("completed", `"agentId":"a","label":"a","state":"done"`)
				want = "working [x:done a:done]"
			}
			c.shows(want)
			c.Write(r.Transcript("a"), reply("first", 100)+reply("last", 250)+reply("last", 260))
			c.Until("the late transcript is read", func() bool {
				a := c.live().Cards[0].Sessions[0].Groups[0].Agents[0]
				return a.Tokens == 260 && a.Model == "opus"
			})
		})
	}
}

func TestRunDataBeforeItsSession(t *testing.T) {
	s := stage.New(t)
	c := scene{s.Agent(stage.Claude), s.Watch()}
	c.RunOf("x", "t1").Start("a")
	c.Event("SubagentStart", `"agent_id":"a","agent_type":"Explore"`)
	c.Launch("x", "t1")
	c.shows("working [x:working a:working]")
	equal(t, "card", c.Board().Cards[0].Path, s.Repo)
}

func TestOldVersionsAreFlatAndLabelledFromPrompts(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	c.Write(r.Transcript("a"), `{"type":"user","message":{"content":"Scan for\nold calls."}}`+"\n")
	c.Write(r.Transcript("b"), `{"type":"user","message":{"content":"[Workflow harness — user request] go"}}
{"type":"user","message":{"content":"[Workflow harness — computed task] The task:\n  Fix it"}}`+"\n")
	c.Write(r.Journal(), `{"type":"started","key":"1","agentId":"a"}`+"\n"+`{"type":"started","key":"2","agentId":"b"}`+"\n")
	c.shows("working [x:working Scan for old calls.:working Fix it:working]")
	equal(t, "phase", c.group().Agents[0].Phase, "")
}

func TestNameFallsBackToTheFileAndThenTheRunID(t *testing.T) {
	c := newScene(t)
	c.Write(c.Root+"/s.js", "export const meta = {name: 'declared', phases: ['One']}")
	for i, script := range []string{c.Root + "/s.js", "/gone/by-file-wf_1.js", ""} {
		response := fmt.Sprintf(`{"runId":"wf_%d","taskId":"t","scriptPath":%q}`, i, script)
		c.Event("PostToolUse", `"tool_name":"Workflow","tool_response":`+response)
	}
	c.shows("working [declared:working] [by-file:working] [wf_2:working]")
	equal(t, "phases", strings.Join(stage.PhaseTitles(c.group()), " "), "One")
}

func TestAPIErrorOverrulesJournalAndRecord(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	c.Write(r.Transcript("a"), reply("hm", 9)+apiError)
	c.Write(r.Transcript("c"), apiError+reply("recovered", 9))
	r.Start("a", "b", "c")
	c.Event("StopFailure", `"agent_id":"b","agent_type":"workflow-subagent"`)
	r.Finish("a", "b", "c")
	r.End("completed", `"agentId":"a","state":"done"`, `"agentId":"b","state":"done"`, `"agentId":"c","state":"done"`)
	c.shows("working [x:done a:failed b:failed c:done]")
}

func TestResume(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	r.Start("a", "b", "c")
	r.Finish("a")
	c.Write(r.Transcript("b"), interrupt)
	c.Write(r.Transcript("c"), interrupt)
	r.End("killed")
	c.shows("working [x:stopped a:done b:stopped c:stopped]")
	r = c.Launch("x", "t2")
	c.shows("working [x:working a:done b:queued c:queued]")
	r.Start("b")
	c.Append(r.Journal(), `{"type":"started","key":"k-c","agentId":"c2"}`+"\n")
	c.shows("working [x:working a:done b:working c:working]")
	equal(t, "attempt", c.group().Agents[2].Attempt, 1)
}

func TestResumeElsewhereMovesTheGroup(t *testing.T) {
	c := newScene(t)
	c.Launch("x", "t1").Start("a")
	other := c.Stage.Agent(stage.Claude)
	other.Thread = c.Thread
	other.Event("SessionStart", `"source":"resume"`)
	c.shows("working [x:working a:working] | idle")
	c.Kill()
	other.Launch("x", "t2")
	c.shows("working [x:working a:working]")
	equal(t, "owner", c.session().PID, other.Process.PID)
}

func TestFilesThatChangeAfterTheExit(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	r.Start("a", "b")
	c.Kill()
	c.shows("exited [x:stopped a:stopped b:stopped]")
	r.Finish("a")
	r.Start("c")
	c.shows("exited [x:stopped a:done b:stopped c:stopped]")
	r.Finish("b", "c")
	r.End("completed")
	c.shows("exited [x:done a:done b:done c:done]")
}

func TestTwoPanesLaunchAtOnceInOneWorktree(t *testing.T) {
	s := stage.New(t)
	a, b := s.AgentInPane(stage.Claude, "work"), s.AgentInPane(stage.Claude, "work")
	a.Event("SessionStart")
	b.Event("SessionStart")
	done := make(chan bool)
	go func() {
		b.Launch("y", "t2").Start("same")
		close(done)
	}()
	a.Launch("x", "t1").Start("same")
	<-done
	s.Shows(s.Board, "working [x:working same:working] | working [y:working same:working]")
	rows := s.Board().Cards[0].Sessions
	equal(t, "panes", rows[0].Pane+rows[1].Pane, a.Pane+b.Pane)
}

func TestClearSplitsTheFiles(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	r.Start("a")
	c.Write(r.Transcript("a"), reply("before", 10))
	c.Event("SessionEnd", `"reason":"clear"`)
	c.Thread = "second"
	c.Event("SessionStart", `"source":"clear"`)
	c.Write(c.RunOf("x", "t1").Transcript("a"), reply("after", 20))
	c.shows("working [x:working a:working]")
	equal(t, "preview", c.group().Agents[0].Preview, "after")
	r.Finish("a")
	r.End("completed")
	c.shows("idle [x:done a:done]")
}

func TestDegradedRunsKeepTheirRow(t *testing.T) {
	for _, test := range []struct {
		name       string
		started    bool
		spoil      func(stage.Run)
		want, note string
	}{
		{
			name: "an unfamiliar journal", spoil: func(r stage.Run) { r.Write(r.Journal(), `{"event":"begin"}`+"\nrubbish\n") },
			want: "working [x:unknown]", note: "unfamiliar journal format",
		},
		{
			name: "a damaged line", started: true, spoil: func(r stage.Run) { r.Append(r.Journal(), "{{\n") },
			want: "working [x:working a:working]", note: "part of the journal is unreadable",
		},
		{
			name: "a torn record", started: true, spoil: func(r stage.Run) { r.Write(r.RecordPath(), `{"taskId":"t1","status":"compl`) },
			want: "working [x:working a:working]", note: "the run's record is unreadable",
		},
		{
			name: "a record of another shape", started: true, spoil: func(r stage.Run) { r.Write(r.RecordPath(), `["completed"]`) },
			want: "working [x:working a:working]", note: "the run's record is unreadable",
		},
		{name: "no files", spoil: func(stage.Run) {}, want: "working [x:working]", note: "the journal is missing"},
		{
			name: "an end with no record", started: true, spoil: func(r stage.Run) { r.Event("Stop", `"background_tasks":[]`) },
			want: "done [x:unknown a:unknown]", note: "ended without a readable record",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newScene(t)
			r := c.Launch("x", "t1")
			if test.started {
				r.Start("a")
			}
			test.spoil(r)
			c.shows(test.want)
			c.Until("the note is "+test.note, func() bool { return c.group().Note == test.note })
		})
	}
}

func TestATornRecordKeepsTheLastGoodView(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	r.End("completed")
	f := feed.New(c.Store, all.Providers())
	want := stage.Outline(f.Once())
	c.Write(r.RecordPath(), `{"taskId":`)
	equal(t, "board", stage.Outline(f.Once()), want)
	equal(t, "board", want, "working [x:done]")
}

func TestDismissalOutlastsWritesButNotAResume(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	c.Event("Stop")
	r.Start("a")
	c.Check(c.Store.Dismiss([]board.Dismissal{c.group().Dismissal()}))
	r.Start("b")
	c.shows("working")
	r.End("killed")
	c.shows("done")
	c.Launch("x", "t2")
	c.shows("working [x:working a:working b:working]")
	undo := []board.Dismissal{c.group().Dismissal()}
	c.Check(c.Store.Dismiss(undo))
	c.Event("SessionEnd", `"reason":"prompt_input_exit"`)
	c.Kill()
	c.shows("")
	c.Check(c.Store.Restore(undo))
	c.shows("exited [x:stopped a:stopped b:stopped]")
}

func TestIDsCannotCollideWithPaneIDs(t *testing.T) {
	c := newScene(t)
	r := c.Launch("3", "t1")
	c.Write(r.Journal(), `{"type":"started","key":"%3","agentId":"%3"}`+"\n")
	ids := []string{c.session().ID, c.group().ID, c.group().Agents[0].ID}
	if slices.ContainsFunc(ids, func(id string) bool { return strings.ContainsAny(id[:1], "%@$") }) {
		t.Errorf("ids %q could name something of tmux's", ids)
	}
}

func TestOneAppendLeavesOtherSummariesUntouched(t *testing.T) {
	c := newScene(t)
	other := c.Stage.Agent(stage.Claude)
	other.Dir = c.Root + "/zoo"
	other.Launch("y", "t1").Start("a")
	r := c.Launch("x", "t1")
	r.Start("a", "b")
	c.shows("working [x:working a:working b:working] | working [y:working a:working]")
	before := c.live()
	r.Finish("b")
	c.shows("working [x:working a:working b:done] | working [y:working a:working]")
	after := c.live()
	equal(t, "the other card", after.Cards[1], before.Cards[1])
	equal(t, "the other agent", after.Cards[0].Sessions[0].Groups[0].Agents[0], before.Cards[0].Sessions[0].Groups[0].Agents[0])
}

func TestAnEndedRunIsNotReadAgain(t *testing.T) {
	c := newScene(t)
	r := c.Launch("x", "t1")
	r.Start("a")
	r.Finish("a")
	c.Write(r.RecordPath(), `{"taskId":"t1","status":"completed","timestamp":"2020-01-01T00:00:00Z"}`)
	longAgo := time.Now().Add(-time.Hour)
	c.Check(os.Chtimes(r.Journal(), longAgo, longAgo))
	c.Check(os.Chtimes(r.RecordPath(), longAgo, longAgo))
	c.Shows(c.Board, "working [x:done a:done]")
	c.Check(os.RemoveAll(c.Files()))
	c.Shows(c.Board, "working [x:done a:done]")
}
