package delegation

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/test/rig"
	"muster/test/stage"
)

// atLimit is a script by which Claude meets a usage limit that ends in so many seconds.
func atLimit(seconds int) string {
	return fmt.Sprintf(`echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%%s)+%d))'}}'
		echo '{"type":"assistant","error":"rate_limit","message":{}}'
		echo '{"type":"result","subtype":"success","is_error":true,"session_id":"limited","result":"Come back later"}'; exit 1`, seconds)
}

// withCodex adds a Codex that saves its arguments and its prompt, and answers.
func withCodex(s *stage.Stage) {
	s.Write(s.Bin+"/codex", `#!/bin/sh
[ "$1" = mcp ] && echo [] && exit
{ echo "$*"; cat; } > "$HOME/codex"
echo '{"type":"item.completed","item":{"type":"agent_message","text":"from codex in '"$PWD"'"}}'
echo '{"type":"turn.completed"}'`)
	s.Check(os.Chmod(s.Bin+"/codex", 0o700))
}

func TestATaskFailsPastItsLimitsAndKeepsItsWork(t *testing.T) {
	const spends = `echo '{"type":"assistant","message":{"id":"a","usage":{"input_tokens":900,"output_tokens":200}}}'`
	for kind, limit := range map[board.FailureKind]string{board.FailedAtDeadline: `"deadlineMs":4000`,
		board.FailedAtTokens: `"maxTokens":1000`} {
		t.Run(string(kind), func(t *testing.T) {
			s := rig.Delegating(t)
			s.Repository()
			task := rig.ClaudeParent(s, "acceptEdits").Delegate(`echo 1 > half; `+spends+`; await never`, limit, rig.OwnWorktree,
				rig.Waiting)
			rig.Equal(t, "the task", rig.JSON([]any{task.Status, task.Failure.Kind, task.Changes.Files}), `["failed","`+string(kind)+`",1]`)
		})
	}
}

func TestAUsageLimitFallsBackOnTheSameRow(t *testing.T) {
	s := rig.Delegating(t)
	withCodex(s)
	s.Repository()
	p := rig.ClaudeParent(s, "acceptEdits")
	first := p.Delegate("await go; "+atLimit(3600), rig.In("api"), rig.OwnWorktree, `"fallback":["codex"]`, `"effort":"high"`,
		`"model":"opus"`)
	next := p.Delegate("say next; exit", rig.In("next"), rig.After(first))
	s.Write(s.Home+"/go", "")
	first = p.Ended(first.ID)
	rig.Equal(t, "its failure", first.Failure.Kind == board.FailedAtUsageLimit && time.Until(first.Failure.ResetsAt) > time.Minute, true)
	second := p.Ended(first.Next)
	rig.Equal(t, "the second attempt", fmt.Sprint(second.Attempt, " ", second.Result), "2 from codex in "+first.Worktree)
	given := s.Read(s.Home + "/codex")
	rig.Equal(t, "that it has the effort, and not the model",
		strings.Contains(given, `model_reasoning_effort="high"`) && !strings.Contains(given, "opus"), true)
	rig.Equal(t, "what came after", p.Ended(next.ID).Result, "next")

	rig.Equal(t, "an untitled task's attempt", p.Delegate(atLimit(3600), `"fallback":["codex"]`, rig.Waiting).Attempt, 2)
	rig.Equal(t, "the provider with no fallback", p.Delegate(atLimit(3600), rig.Waiting).Provider, stage.Claude)
	rig.Equal(t, "the provider after another failure", p.Delegate("exit 1", `"fallback":["codex"]`, rig.Waiting).Provider, stage.Claude)
}

func TestWaitingOutALimitHoldsNoPlace(t *testing.T) {
	s := rig.Delegating(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	p := rig.ClaudeParent(s, "default")
	long := p.Ended(p.Delegate(atLimit(3600), `"fallback":["wait"]`).ID)
	soon := p.Delegate(`case "$*" in *"--resume limited"*) say resumed; exit;; esac; `+atLimit(2), `"fallback":["wait"]`)
	soon = p.Ended(soon.ID)
	resumed := p.Ended(soon.Next)
	rig.Equal(t, "its answer", resumed.Result, "resumed")
	rig.Equal(t, "that it waited", resumed.StartedAt.Before(soon.Failure.ResetsAt), false)
	waiting := rig.Call[delegate.TaskReport](p, "task_status", `{"taskId":"`+long.Next+`"}`)
	rig.Equal(t, "that the other says why it waits", strings.HasPrefix(waiting.Activity, "usage limit: resumes"), true)
	rig.Call[delegate.TaskReport](p, "task_cancel", rig.Naming(long))
	rig.Equal(t, "the fallback of a cancelled task", p.Ended(long.Next).Status, ledger.TaskCancelled)
}

func TestAQuestionHaltsAChainUntilItIsAnswered(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "acceptEdits")
	asker := p.Delegate(`muster task ask "CSV or XLSX?" >/dev/null; say asked`, rig.In("api"), `"access":"read"`)
	second := p.Delegate("say second; exit", rig.In("cli"), rig.After(asker))
	third := p.Delegate("say third; exit", rig.In("docs"), rig.After(second))
	g := rig.Call[delegate.GroupReport](p, "workflow_status", `{"id":"g","until":"all"}`)
	rig.Equal(t, "the group", fmt.Sprint(g.Status, " ", g.Agents[0].State, " ", g.Agents[0].Question), "waiting waiting CSV or XLSX?")
	rig.Equal(t, "the last of the chain", p.Ended(third.ID).Activity, "held: after cli")
	rig.Equal(t, "that the user is needed while the parent is open", rig.SessionsWithGroups(s)[0].NeedsUser(), false)
	p.Refuses("task_ask", `{"question":"Why?"}`, "only a delegated task")
	p.Refuses("delegate_task", `{"task":"x",`+rig.Continuing(asker)+`,`+rig.After(third)+`}`, "waits for this very row")

	answered := p.Delegate("say CSV", rig.Continuing(asker), `"access":"edit"`, rig.Waiting)
	rig.Equal(t, "its raised access", answered.Access, session.Edit)
	rig.Equal(t, "the last answer", p.Ended(third.ID).Result, "third")

	p.Delegate(`muster task ask "And now?" >/dev/null; say asked`, rig.In("more"), rig.Waiting)
	p.Check(p.Session.Close())
	s.Until("the user is needed", func() bool { return rig.SessionsWithGroups(s)[0].NeedsUser() })
}

func TestBadTermsAreRefusedAtOnce(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	cancelled := p.Delegate("await never")
	rig.Call[delegate.TaskReport](p, "task_cancel", rig.Naming(cancelled))
	foreign := rig.ClaudeParent(s, "default").Delegate("say ok", rig.Waiting)
	for field, because := range map[string]string{
		rig.After(cancelled): "retry it first", rig.After(foreign): "another thread", `"after":["x"]`: "no task",
		`"effort":"huge"`: "low, medium, high", `"fallback":["pi"]`: "pi is not on PATH", `"fallback":["later"]`: `providers and "wait"`,
		`"deadlineMs":-1`: "negative", `"maxTokens":-1`: "negative",
	} {
		p.Refuses("delegate_task", `{"task":"say ok",`+field+`}`, because)
	}
	rig.Equal(t, "the tasks", len(rig.Tasks(s)), 2)
	blank := p.Delegate("say ok", `"after":[""],"fallback":[""],"effort":"","deadlineMs":0,"maxTokens":0,"check":null`, rig.Waiting)
	rig.Equal(t, "a task with blank terms", blank.Result, "ok")
}

func TestRepliesAreSmall(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate(`say Start $(seq 500) VERDICT: FAIL`, rig.In("qa"), rig.Waiting)
	first := p.Group()
	result := first.Agents[0].Result
	rig.Equal(t, "that a cut result has both ends",
		strings.HasPrefix(result, "Start") && strings.HasSuffix(result, "VERDICT: FAIL") && len(result) <= 600, true)
	p.Delegate("say ok", rig.In("other"), rig.Waiting)
	since := func(cursor string) delegate.GroupReport {
		return rig.Call[delegate.GroupReport](p, "workflow_status", `{"id":"g","since":"`+cursor+`"}`)
	}
	changed := since(first.Cursor)
	rig.Equal(t, "the changed rows", fmt.Sprint(len(changed.Agents), changed.Agents[0].Label), "1other")
	rig.Equal(t, "the rows since then", len(since(changed.Cursor).Agents), 0)
	rig.Equal(t, "the rows since an unknown cursor", len(since("x").Agents), 2)
	reply, _ := p.Try(context.Background(), "workflow_update", `{"id":"g"}`)
	rig.Equal(t, "an update's reply", reply, `{"id":"g","name":"g","status":"completed"}`)

	tools, err := p.Session.ListTools(context.Background(), nil)
	s.Check(err)
	if size := len(rig.JSON(tools.Tools)) + len(p.Session.InitializeResult().Instructions); size > 9_600 {
		t.Errorf("the schemas and instructions have %d bytes", size)
	}
}

func TestAGroupAtRestIsDrawnByWhatIsToCome(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	states := func() string {
		g := rig.SessionsWithGroups(s)[0].Groups[0]
		return fmt.Sprint(p.Group().Status, " ", g.State, " ", g.Shown())
	}
	rig.Call[delegate.TaskReport](p, "task_cancel", rig.Naming(p.Delegate("await never", rig.In("hung"))))
	rig.Equal(t, "after a stop", states(), "failed stopped stopped")
	p.Delegate("say ok", rig.In("next"), rig.Waiting)
	rig.Equal(t, "after more work", states(), "failed stopped done")
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","phases":[{"index":1,"title":"Review"}]}`)
	rig.Equal(t, "with a phase to come", states(), "failed stopped idle")
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"completed"}`)
	rig.Equal(t, "once completed", states(), "completed done done")
}

func TestASilentTaskSaysSo(t *testing.T) {
	s := rig.Delegating(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nquiet = \"1s\"\n")
	p := rig.ClaudeParent(s, "default")
	p.Delegate(`await go; echo {}; await never`, rig.In("hung"))
	isSilent := func() bool { return rig.HasNote(p.Group().Agents[0].Notes, "silent since") }
	s.Until("it is silent", isSilent)
	s.Write(s.Home+"/go", "")
	s.Until("it has spoken", func() bool { return !isSilent() })
}
