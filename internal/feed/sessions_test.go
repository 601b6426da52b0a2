package feed_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"muster/hookrecv"
	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/stage"
)

// act plays a step of a story: "says STATUS [WAITING FOR]" for the session
// file, "= OUTLINE" for what must then show, or a hook's name and fields.
// "Name@id" is a child's hook.
func (c scene) act(step string) {
	c.T.Helper()
	verb, rest, _ := strings.Cut(step, " ")
	switch verb {
	case "=":
		c.shows(rest)
	case "says":
		status, waitingFor, _ := strings.Cut(rest, " ")
		// The file's times are whole milliseconds, and must follow the step before.
		from := time.Now().UnixMilli()
		c.Until("the clock moves", func() bool { return time.Now().UnixMilli() > from })
		c.Says(status, waitingFor)
	case "kill":
		c.Kill()
	case "transcript":
		c.Append(c.Files()+".jsonl", fmt.Sprintf(`{"timestamp":%q,%s}`+"\n", time.Now().UTC().Format(time.RFC3339Nano), rest))
	default:
		event, child, _ := strings.Cut(verb, "@")
		fields := []string{fmt.Sprintf(`"agent_id":%q,"agent_type":%q`, child, child)}
		if rest != "" {
			fields = append(fields, rest)
		}
		c.Event(event, fields...)
	}
}

func TestClaudeSessions(t *testing.T) {
	const (
		shell   = `"background_tasks":[{"id":"b1","type":"shell","status":"running"}]`
		kidRuns = `"background_tasks":[{"id":"kid","type":"subagent","status":"running"}]`
		nothing = `"background_tasks":[]`
		manual  = `"trigger":"manual"`
	)
	for name, story := range map[string][]string{
		"an interrupt shows in the session file": {"UserPromptSubmit", "says busy", "= working", "says idle", "= idle"},
		"an interrupt shows in the transcript": {
			"UserPromptSubmit", `transcript "type":"user","message":{"content":"[Request interrupted by user]"}`, "= idle",
		},
		"a refused stop shows in the session file": {"UserPromptSubmit", "says busy", "Stop", "= working", "Stop", "says idle", "= done"},
		"a refused stop shows in the transcript": {
			"UserPromptSubmit", "Stop", "= done",
			`transcript "type":"assistant","message":{"stop_reason":"end_turn"}`,
			`transcript "type":"user","isMeta":true,"message":{"content":"Stop hook feedback: lint"}`, "= working", "Stop", "= done",
		},
		"a subagent goes on after a refused stop": {
			"Stop", "SubagentStart@kid", "SubagentStop@kid", "= done {kid:done}", "PreToolUse@kid", "= working {kid:working}",
		},
		"a subagent waits on its own shell": {
			"SubagentStart@kid", `PostToolUse@kid "tool_response":{"backgroundTaskId":"b1"}`, "SubagentStop@kid " + shell,
			"Stop " + shell, "says shell", "= working {kid:working}",
			"says busy", "SubagentStart@kid", "SubagentStop@kid " + kidRuns, "says idle", "= done {kid:done}",
		},
		"a subagent does not wait on the lead's shell": {
			"SubagentStart@kid", "SubagentStop@kid " + shell, "Stop " + shell, "says shell", "= done {kid:done}",
		},
		"a cancelled prompt": {
			"UserPromptSubmit", "says waiting permission prompt", "PermissionRequest", "= blocked", "says idle", "= idle",
		},
		"a dialog needs nobody": {"Stop", "says waiting dialog open", "= done"},
		"a dialog stops no subagent": {
			"SubagentStart@kid", "Stop " + kidRuns, "says waiting dialog open", "= working {kid:working}",
			"SubagentStop@kid", "= done {kid:done}",
		},
		"an API error": {
			"UserPromptSubmit", `StopFailure "error":"rate_limit"`, "= failed", "says idle", "= failed",
		},
		"a manual compaction": {
			"Stop", `UserPromptSubmit "prompt":"/compact"`, `SessionStart "source":"compact"`, "= working",
			"PostCompact " + manual, "= done",
		},
		"a compaction after an interrupt": {
			"UserPromptSubmit", "Stop", "UserPromptSubmit", "says busy", "says idle", "PostCompact " + manual, "= idle",
		},
		"compaction inside a turn": {
			"UserPromptSubmit", `SessionStart "source":"compact"`, `PostCompact "trigger":"auto"`, "= working",
		},
		"only a background shell": {"UserPromptSubmit", "Stop " + shell, "= done", "says shell", "= done"},
		"a child's stop after the parent's": {
			"SubagentStart@kid", "Stop " + nothing, "PostToolUse@kid", "SubagentStop@kid", "= done {kid:done}",
		},
		"a child's stop is missing": {"SubagentStart@kid", "Stop " + nothing, "= done {kid:done}"},
		"a child's stop is repeated": {
			"SubagentStart@kid", "SubagentStart@sib", "SubagentStop@kid", "SubagentStop@kid", "= working {kid:done sib:working}",
		},
		"a child's stop is early":   {"SubagentStop@kid", "Stop " + kidRuns, "= working {kid:working}"},
		"a child is aborted":        {"UserPromptSubmit", "SubagentStart@kid", "says idle", "= idle {kid:stopped}"},
		"a hook lands after a kill": {"UserPromptSubmit", "says busy", "kill", "= exited", "PreToolUse", "= exited"},
		"a background agent outlasts the turn": {
			"SubagentStart@kid", "Stop " + kidRuns, "= working {kid:working}", "SubagentStop@kid", "= done {kid:done}",
		},
		"a child finishes alone": {"UserPromptSubmit", "SubagentStart@kid", "StopFailure@kid", "= working {kid:failed}"},
		"only the asker clears its wait": {
			"UserPromptSubmit", "SubagentStart@kid", "SubagentStart@sib", "PermissionRequest@kid", "PreToolUse@sib", "PreToolUse",
			"= blocked {kid:working sib:working}", "PostToolUse@kid", "= working {kid:working sib:working}",
		},
		"an approval shows in the session file": {
			"says waiting permission prompt", "PermissionRequest", "= blocked", "says busy", "= working",
		},
		"a question":       {`PreToolUse "tool_name":"AskUserQuestion"`, "= waiting", "PostToolUse", "= working"},
		"an idle reminder": {"Stop", `Notification "notification_type":"idle_prompt"`, "= done"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newScene(t)
			for _, step := range story {
				c.act(step)
			}
		})
	}
}

func TestAnApprovedAgentIsNotBlockedByTheNextPrompt(t *testing.T) {
	c := newScene(t)
	c.Launch("x", "t1").Start("a", "b")
	for _, step := range []string{
		"says waiting permission prompt", "PermissionRequest@a", "= blocked [x:blocked a:blocked b:working]",
		"says busy", "says waiting permission prompt", "PermissionRequest@b", "= blocked [x:blocked a:working b:blocked]",
	} {
		c.act(step)
	}
}

func TestAnOlderEventDoesNotUndoANewerOne(t *testing.T) {
	c := newScene(t)
	record := func(kind session.Kind, at time.Time) {
		c.Check(c.Recorder().Record(c.Origin, []session.Event{{Kind: kind, State: session.Done, At: at}}, time.Minute))
	}
	now := time.Now()
	record(session.Finished, now.Add(time.Second))
	record(session.Progressed, now)
	c.shows("done")
	// Far older than any hook can be late: the clock was set back.
	record(session.Progressed, now.Add(-time.Hour))
	c.shows("working")
}

func TestTheCardIsTheLeadsAndFilesComeFromHooks(t *testing.T) {
	c := newScene(t)
	inner := c.Repo + "/.claude/worktrees/inner"
	c.Write(inner+"/.git/HEAD", "ref: refs/heads/inner\n")
	c.Dir = inner
	c.act("SubagentStart@kid")
	equal(t, "the card after a child's hook", c.Board().Cards[0].Path, c.Repo)
	c.Launch("x", "t1").Start("a")
	equal(t, "the card after the lead's", c.Board().Cards[0].Path, inner)
	c.shows("working [x:working a:working]")
}

func TestACorruptRecordCostsOnlyItsRow(t *testing.T) {
	c := newScene(t)
	c.Stage.Agent(stage.Claude).Event("Stop")
	c.shows("idle | done")
	path := c.Store.Path(store.Sessions, session.IDOf(stage.Claude, c.Process))
	c.Write(path, `{"version":1,"data":{"tu`)
	c.shows("done")
	c.Event("PreToolUse")
	c.shows("working | done")
}

func TestANewerRecordIsReportedAndKept(t *testing.T) {
	const newer = `{"version":2,"data":"something else"}`
	c := newScene(t)
	path := c.Store.Path(store.Sessions, session.IDOf(stage.Claude, c.Process))
	c.Write(path, newer)
	err := c.Recorder().Record(c.Origin, []session.Event{{Kind: session.Prompted, At: time.Now()}}, time.Minute)
	notices := c.Board().Notices
	if err == nil || c.Read(path) != newer || len(notices) != 1 || !strings.Contains(notices[0], "newer muster") {
		t.Errorf("error %v, notices %q, file %s", err, notices, c.Read(path))
	}
}

func TestSweep(t *testing.T) {
	c := newScene(t)
	gone, ran := c.Stage.Agent(stage.Claude), c.Stage.Agent(stage.Claude)
	gone.Event("Stop")
	ran.Launch("x", "t1")
	c.Check(c.Store.Dismiss([]board.Dismissal{{ID: board.RunGroupID(stage.Claude, "wf_x"), Revision: "t1"}}))
	ran.Event("SessionEnd", `"reason":"prompt_input_exit"`)
	c.Event("Stop")
	gone.Kill()
	ran.Kill()
	count := func() string {
		locks, _ := os.ReadDir(c.Store.Dir(store.Locks))
		return fmt.Sprint(len(store.Names(c.Store.Dir(store.Sessions))), len(locks), len(store.Names(c.Store.Dir(store.Dismissed))))
	}
	hookrecv.Sweep(c.Store, time.Now().Add(time.Hour))
	equal(t, "sessions, locks and dismissals after an hour", count(), "2 2 1")
	hookrecv.Sweep(c.Store, time.Now().Add(72*time.Hour))
	equal(t, "after three days", count(), "1 1 0")
}

func TestAFailingTmuxDeletesNothing(t *testing.T) {
	s := stage.New(t)
	known := s.AgentInPane(stage.Claude, "work")
	known.Event("Stop")
	f := feed.New(s.Store, all.Providers())
	f.Once()
	unknown := s.AgentInPane(stage.Claude, "work")
	s.Write(s.Bin+"/tmux", "#!/bin/sh\necho 'protocol version mismatch' >&2; exit 1\n")
	s.Check(os.Chmod(s.Bin+"/tmux", 0o700))
	unknown.Event("Stop")
	b := f.Once()
	equal(t, "panes", paneOf(b, known.Thread)+"|"+paneOf(b, unknown.Thread), known.Pane+"|")
	equal(t, "notices", fmt.Sprint(b.Notices), "[tmux list-panes: protocol version mismatch]")
	s.Check(os.Remove(s.Bin + "/tmux"))
	b = f.Once()
	equal(t, "the pane once tmux answers", paneOf(b, unknown.Thread)+fmt.Sprint(b.Notices), unknown.Pane+"[]")
}

func TestNoPaneIsGuessed(t *testing.T) {
	s := stage.New(t)
	s.AgentInPane(stage.Claude, "work")
	outside := s.Agent(stage.Claude)
	outside.Event("Stop")
	equal(t, "the pane", paneOf(s.Board(), outside.Thread), "")
	equal(t, "the card", s.Board().Cards[0].Path, s.Repo)
}

func TestASubagentWorksWhileAHookWeighsItsStop(t *testing.T) {
	const answer = `{"type":"assistant","message":{"stop_reason":"end_turn","content":[{"type":"text","text":"Done"}]}}`
	const sidecar = `{"description":"kid","requestShape":"background"%s}`
	for name, ending := range map[string]func(c scene, path string){
		"its sidecar says finished": func(c scene, path string) { c.Write(path, fmt.Sprintf(sidecar, `,"finished":true`)) },
		"the session goes idle":     func(c scene, _ string) { c.act("says idle") },
	} {
		t.Run(name, func(t *testing.T) {
			c := newScene(t)
			files := c.Files() + "/subagents/agent-kid"
			c.Write(files+".meta.json", fmt.Sprintf(sidecar, ""))
			c.Write(files+".jsonl", answer+"\n")
			for _, step := range []string{"UserPromptSubmit", "says busy", "SubagentStart@kid", "SubagentStop@kid"} {
				c.act(step)
			}
			c.shows("working {kid:working}")
			ending(c, files+".meta.json")
			c.Until("the subagent is done", func() bool { return strings.HasSuffix(stage.Outline(c.Board()), "{kid:done}") })
		})
	}
}
