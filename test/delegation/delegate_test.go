package delegation

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"muster/hookrecv"
	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

func TestBadRequestsAreRefusedAndLeaveNothing(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	s.Check(os.RemoveAll(s.Repo + "/.git"))
	for input, because := range map[string]string{
		`{"task":" "}`:                                            "task is empty",
		`{"task":"x","provider":"nobody"}`:                        "nobody",
		`{"task":"x","model":"--dangerous"}`:                      "model",
		`{"task":"x","workflow":{"id":"","name":"Billing"}}`:      "workflow id",
		`{"task":"x","isolation":"worktree"}`:                     "needs a git repository",
		`{"task":"x","timeoutMs":-1}`:                             "negative",
		`{"task":"x","workflow":{"id":"g","phase":{"index":-1}}}`: "phase index -1",
	} {
		p.Refuses("delegate_task", input, because)
	}
	p.Refuses("task_status", `{"taskId":"../../x"}`, "no task")
	p.Refuses("workflow_status", `{"id":"g"}`, "no workflow")
	muster, _ := exec.LookPath("muster")
	cmd := exec.Command(muster, "delegate", "--thread", "t", "--provider", "codex", "x")
	cmd.Env = []string{"HOME=" + s.Home}
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "codex is not on PATH") {
		t.Errorf("a missing program: %s", out)
	}
	rig.Equal(t, "tasks", len(rig.Tasks(s)), 0)
}

func TestAGroupBelongsToItsThread(t *testing.T) {
	s := rig.Delegating(t)
	p, other := rig.ClaudeParent(s, "default"), rig.ClaudeParent(s, "default")
	p.Delegate("say", rig.In("a"), rig.Waiting)
	p.Delegate("say ok", rig.In("a"), rig.Waiting)
	p.Delegate("say ok", `"title":"flat"`, rig.Waiting)
	other.Delegate("say ok", rig.In("b"), rig.Waiting)
	s.Shows(s.Board, "done {flat:done} [g:done a:done] | done [g:done b:done]")
	rig.Equal(t, "attempt", p.Group().Agents[0].Attempt, 2)

	p.Thread = "after-clear"
	p.Event("SessionStart", `"source":"clear"`)
	p.Kill()
	other.Kill()
	s.Shows(s.Board, "exited {flat:done} [g:done a:done] | exited [g:done b:done]")
	hookrecv.Sweep(s.Store, time.Now().Add(40*24*time.Hour))
	s.Shows(s.Board, "")
	outputs, _ := os.ReadDir(s.Store.Dir(store.Outputs))
	rig.Equal(t, "raw outputs after 40 days", len(outputs), 0)

	resumed := rig.Connect(s, stage.Claude, "claude-code")
	resumed.Thread = "after-clear"
	resumed.Event("SessionStart", `"source":"resume"`)
	s.Shows(s.Board, "idle {flat:done} [g:done a:done]")
	rig.Equal(t, "an old result", resumed.Ended(resumed.Group().Agents[0].Task).Result, "ok")
	resumed.Delegate("say ok", rig.In("c"), rig.Waiting)
	rig.Equal(t, "the new row's index", resumed.Group().Agents[1].Index, 1)
}

func TestStatusProgressAndDismissal(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	live := s.Watch()
	p.Delegate("await go; say ok", rig.In("a"))
	s.Shows(live, "working [g:working a:working]")
	g := rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"waiting","progress":"Which?"}`)
	rig.Equal(t, "the status while a task runs", g.Status, ledger.GroupRunning)
	s.Write(s.Home+"/go", "")
	g = rig.Call[delegate.GroupReport](p, "workflow_status", `{"id":"g","timeoutMs":30000}`)
	rig.Equal(t, "the status and progress", string(g.Status)+g.Progress, "waitingWhich?")
	s.Shows(live, "waiting [g:waiting a:done]")

	s.Run("muster", "dismiss", live().Cards[0].Sessions[0].Groups[0].ID)
	s.Shows(live, "done")
	p.Delegate("say ok", rig.In("b"))
	s.Shows(live, "done [g:done a:done b:done]")

	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"waiting"}`)
	p.Kill()
	s.Agent(stage.Claude).Event("SessionStart")
	hookrecv.Sweep(s.Store, time.Now().Add(400*24*time.Hour))
	s.Shows(s.Board, "exited [g:waiting a:done b:done] | idle")
}

func TestARepeatedRequestIsTheSameTask(t *testing.T) {
	p := rig.ClaudeParent(rig.Delegating(t), "default")
	first := p.Delegate("say ok", rig.In("a"), `"clientRequestId":"r"`)
	again := p.Delegate("say ok", rig.In("a"), `"clientRequestId":"r"`, rig.Waiting)
	rig.Equal(t, "the task", again.ID+again.Result, first.ID+"ok")
	rig.Equal(t, "attempt", p.Group().Agents[0].Attempt, 1)
}

func TestTheQueueAndCancelling(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	var ids []string
	for _, title := range strings.Fields("a b c d e f g") {
		ids = append(ids, p.Delegate("await "+title+"; say ok", rig.In(title)).ID)
	}
	s.Shows(s.Board, "working [g:working a:working b:working c:working d:working e:queued f:queued g:queued]")
	rig.Equal(t, "a queued task, cancelled", rig.Call[delegate.TaskReport](p, "task_cancel", `{"taskId":"`+ids[4]+`"}`).Status,
		ledger.TaskCancelled)
	s.Write(s.Home+"/a", "")
	s.Shows(s.Board, "working [g:working a:done b:working c:working d:working e:stopped f:working g:queued]")
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"cancelled"}`)
	g := p.Group()
	rig.Equal(t, "the group", g.Status, ledger.GroupCancelled)
	rig.Equal(t, "the task that had ended", g.Agents[0].State, "completed")
	rig.Equal(t, "the task that was queued", g.Agents[6].State, "failed")
	rig.Equal(t, "whether it never started", g.Agents[6].StartedAt.IsZero(), true)
	rig.Equal(t, "an ended task, cancelled", rig.Call[delegate.TaskReport](p, "task_cancel", `{"taskId":"`+ids[0]+`"}`).Result, "ok")
}

func TestAWaitThatEndsLeavesTheChildRunning(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	first := p.Delegate("await go; say ok", rig.Waiting, `"timeoutMs":1`)
	ctx, cancel := context.WithCancel(context.Background())
	var calls sync.WaitGroup
	calls.Go(func() { p.Try(ctx, "delegate_task", `{"task":"await go; say ok","mode":"wait"}`) })
	s.Until("the second task runs", func() bool { return len(rig.Tasks(s)) == 2 })
	cancel()
	calls.Wait()
	// As opencode 1.x does when it leaves.
	(&proc.Family{Known: []proc.Process{p.Process}}).End(time.Second)
	s.Write(s.Home+"/go", "")
	s.Shows(s.Board, "exited {await go; say ok:done await go; say ok:done}")
	rig.Equal(t, "the first was active", first.Status.Active(), true)
}

func TestAChildIsNoSession(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate(rig.HookLine(s, "claude", "child", "UserPromptSubmit")+`mkdir -p "$HOME/.claude/sessions"
echo '{"pid":'$$',"sessionId":"child","cwd":"/","status":"busy"}' > "$HOME/.claude/sessions/$$.json"
touch "$HOME/up"; await never`, `"title":"a"`)
	s.Until("the child has reported", func() bool {
		_, err := os.Stat(s.Home + "/up")
		return err == nil
	})
	s.Shows(s.Board, "working {a:working}")
}

func TestAWorktreeIsolatesAndIsKept(t *testing.T) {
	s := rig.Delegating(t)
	s.Repository()
	p := rig.ClaudeParent(s, "acceptEdits")
	task := p.Delegate(`touch made; say "$PWD"`, rig.In("a"), rig.Waiting, `"isolation":"worktree"`)
	rig.Equal(t, "where it ran", task.Result, task.Worktree)
	hookrecv.Sweep(s.Store, time.Now().Add(400*24*time.Hour))
	rig.Equal(t, "its worktree", s.Run("git", "-C", task.Worktree, "status", "--short", "--branch"), "## muster/g/a")
	rig.Equal(t, "its branch", s.Run("git", "show", "--format=", "--name-only", task.Branch), "made")
	rig.Equal(t, "the parent's", s.Run("git", "status", "--short"), "")
	s.Shows(s.Board, "done [g:done a:done]")
}

func TestTheThreadAndAccessOfEachClient(t *testing.T) {
	s := rig.Delegating(t)
	const onClaude = `"provider":"claude"`
	access := func(p *rig.Parent, fields ...string) session.Access {
		return p.Delegate("say ok", append(fields, onClaude)...).Access
	}

	t.Setenv("CLAUDE_CODE_SESSION_ID", "stale")
	claude := rig.Connect(s, stage.Claude, "claude-code")
	claude.Refuses("delegate_task", `{"task":"x"}`, "thread is not known")
	claude.Says("busy", "")
	rig.Equal(t, "Claude without hooks", access(claude), session.Read)
	claude.Refuses("delegate_task", `{"task":"x","access":"edit"}`, "muster install mcp --access edit")
	claude.Event("UserPromptSubmit", `"permission_mode":"bypassPermissions"`)
	claude.Event("PreToolUse", `"permission_mode":"plan","agent_id":"a","tool_name":"mcp__muster__delegate_task","tool_use_id":"u1"`)
	rig.Equal(t, "Claude's lead", access(claude), session.Full)
	rig.Equal(t, "less, on request", access(claude, `"access":"edit"`), session.Edit)
	claude.Meta = `{"claudecode/toolUseId":"u1"}`
	rig.Equal(t, "Claude's subagent", access(claude), session.Read)

	codex := rig.Connect(s, stage.Codex, "codex-mcp-client")
	codex.Refuses("workflow_status", `{"id":"g"}`, "which thread")
	codex.Meta = `{"threadId":"sub","sessionId":"` + codex.Thread + `",` +
		`"x-codex-turn-metadata":{"turn_id":"t","sandbox_mode":"workspace-write"}}`
	rig.Equal(t, "Codex", access(codex), session.Edit)
	codex.Event("UserPromptSubmit")
	s.Write(codex.Files()+".jsonl", `{"type":"turn_context","payload":{"turn_id":"t","collaboration_mode":{"mode":"plan"}}}`+"\n")
	rig.Equal(t, "Codex in plan mode", access(codex), session.Read)

	opencode := rig.Connect(s, stage.OpenCode, "opencode")
	opencode.Refuses("delegate_task", `{"task":"x"}`, "muster install opencode")
	rig.Equal(t, "opencode 1.x", access(opencode, `"caller":"one"`), session.Read)
	opencode.Hook(`{"type":"muster.access","data":{"sessionID":"two"},"rules":[{"action":"edit","resource":"*","effect":"allow"}]}`)
	opencode.Meta = `{"ai.opencode/sessionID":"two"}`
	rig.Equal(t, "opencode 2.x", access(opencode, `"caller":"one"`), session.Edit)

	rig.Connect(s, stage.Claude, "cursor").Refuses("delegate_task", `{"task":"x"}`, `"cursor"`)
	var threads []string
	for _, task := range rig.Tasks(s) {
		threads = append(threads, task.Parent.Thread)
	}
	rig.Equal(t, "the threads", fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(threads)))),
		fmt.Sprint(slices.Sorted(slices.Values([]string{claude.Thread, codex.Thread, "one", "two"}))))
}

func TestOnlyAPersonRaisesAccess(t *testing.T) {
	s := rig.Delegating(t)
	const ask = "muster delegate --thread t --provider claude --access edit 'say ok'\n"
	agent := rig.AgentScript(s, "codex", "agent", ask+"muster install mcp --access full\n"+rig.Waits)
	s.Screen(rig.InPane(s, agent), `exceeds your own ("read")`, "only a person")
	s.Screen(rig.InPane(s, "echo y | muster install mcp --access full; "+ask+rig.Waits), "only a person", "access=edit")

	pane := rig.InPane(s, "echo ready; muster install mcp --access edit; cat")
	s.Screen(pane, "[y/N]")
	s.Tmux("send-keys", "-t", pane, "y", "Enter")
	s.Screen(pane, "may ask for up to edit")
	s.Screen(rig.InPane(s, agent), "access=edit")
	rig.Equal(t, "the default", rig.ClaudeParent(s, "default").Delegate("say ok").Access, session.Read)
	s.Run("muster", "uninstall")
	rig.Equal(t, "the ceiling after uninstall", s.Store.Granted(), session.Read)
}

func TestAnUnreadableGroupIsReportedAndKept(t *testing.T) {
	for _, content := range []string{`{"version":1,"data":{"id`, `{"version":99}`} {
		s := rig.Delegating(t)
		p := rig.ClaudeParent(s, "default")
		rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","progress":"x"}`)
		path := s.Store.Dir(store.Threads) + "/" + store.Key(p.Thread) + "/groups/" + store.Key("g") + ".json"
		s.Write(path+".new", content)
		s.Check(os.Rename(path+".new", path))
		p.Refuses("workflow_update", `{"id":"g","progress":"y"}`, path)
		p.Refuses("delegate_task", `{"task":"x",`+rig.In("a")+"}", path)
		if notices := s.Board().Notices; s.Read(path) != content || len(notices) != 1 {
			t.Errorf("the file holds %s; notices %q", s.Read(path), notices)
		}
	}
}

func TestTheDashboardOpensAndStopsTasks(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	done := p.Delegate("say ok", rig.In("first"), rig.Waiting)
	p.Delegate(`echo '{"type":"assistant","message":{"content":"half \u001b[2Jway"}}'; await never`, rig.In("second"))
	side := rig.Dashboard(s)
	client := s.Attach("work")
	s.Screen(side, "second", "half way")
	client.Keys("G", "Enter")
	client.Screen("second (claude, read access)", "half way")
	s.Tmux("send-keys", "-t", side, "k", "Enter")
	client.Screen("resumed " + done.Thread + " in " + s.Repo)
	s.Tmux("send-keys", "-t", side, "k", "x", "y")
	s.Screen(side, "■ ▸ g")
}

func delegateCommand(title string) *exec.Cmd {
	return exec.Command("muster", "delegate", "--thread", "t", "--provider", "claude",
		"--workflow", "g", "--title", title, "--json", "say "+title)
}

func TestFiftyProcessesDelegateAtOnce(t *testing.T) {
	s := rig.Delegating(t)
	var all sync.WaitGroup
	for i := range 50 {
		all.Go(func() {
			if out, err := delegateCommand(strconv.Itoa(i)).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	all.Wait()
	var g delegate.GroupReport
	s.Check(json.Unmarshal([]byte(s.Run("muster", "workflow", "status", "g", "--thread", "t", "--timeout", "3m", "--json")), &g))
	labels := map[string]bool{}
	for i, a := range g.Agents {
		labels[a.Label] = true
		if a.Index != i || a.State != "completed" {
			t.Errorf("row %d: %+v", i, a)
		}
	}
	rig.Equal(t, "distinct rows", len(labels), 50)
}

func TestKillsAtRandomPointsLoseNothing(t *testing.T) {
	s := rig.Delegating(t)
	random := rand.New(rand.NewPCG(4, 2))
	began := time.Now()
	s.Check(delegateCommand("whole").Run())
	// The kills are spread over as long as a whole call takes here, and as long again.
	span := 2 * time.Since(began)
	var acknowledged []string
	for i := range 60 {
		var out strings.Builder
		cmd := delegateCommand(strconv.Itoa(i))
		cmd.Stdout = &out
		s.Check(cmd.Start())
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		if i%3 == 0 {
			all := rig.Tasks(s)
			proc.Signal(all[len(all)-1].Supervisor, syscall.SIGKILL)
		} else {
			_ = cmd.Process.Kill()
		}
		_ = cmd.Wait()
		var task delegate.TaskReport
		if json.Unmarshal([]byte(out.String()), &task) == nil {
			acknowledged = append(acknowledged, task.ID)
		}
	}
	s.Until("no task is active", func() bool {
		return !slices.ContainsFunc(rig.Tasks(s), func(task *ledger.Task) bool { return task.Status.Active() })
	})
	for _, id := range acknowledged {
		if out := s.Run("muster", "task", "status", id); !strings.Contains(out, " completed") && !strings.Contains(out, " interrupted") {
			t.Error(out)
		}
	}
	if notices := s.Board().Notices; len(acknowledged) < 20 || notices != nil {
		t.Errorf("%d acknowledged; notices %q", len(acknowledged), notices)
	}
}

// TestTheFirstStoredFormatOpens guards the users' data. Never regenerate its sample.
func TestTheFirstStoredFormatOpens(t *testing.T) {
	s := rig.Delegating(t)
	s.Check(os.CopyFS(s.Store.Root, os.DirFS("../../testdata/state-v1")))
	p := rig.Connect(s, stage.Claude, "claude-code")
	p.Thread = "sample"
	p.Event("SessionStart", `"source":"resume"`)
	s.Shows(s.Board, "waiting [Billing export:waiting analyst:done executor:done]")
	g := p.Group()
	rig.Equal(t, "the progress", g.Progress, "CSV or XLSX?")
	rig.Equal(t, "the phases", fmt.Sprint(g.Phases), "[{0 Design} {1 Build}]")
	rig.Equal(t, "an attempt", g.Agents[1].Attempt, 2)
	rig.Equal(t, "its phase", g.Agents[1].PhaseTitle, "Build")
	task := p.Ended(g.Agents[0].Task)
	rig.Equal(t, "a task", fmt.Sprint(task.Result, task.Access, task.Thread != "", task.EndedAt.Year()), "Three formats.readtrue 2026")
}

func TestAChildWhoseBackgroundWorkWasCutOffHasFailed(t *testing.T) {
	p := rig.ClaudeParent(rig.Delegating(t), "default")
	const stopped = `{"type":"system","subtype":"task_notification","task_id":"a","status":"stopped","summary":"Audit"}`
	task := p.Ended(p.Delegate("echo '" + stopped + "'; say It is running.").ID)
	rig.Equal(t, "the status", task.Status, ledger.TaskFailed)
	rig.Equal(t, "the error", task.Error, "the child exited and its background work was cut off: Audit")
	rig.Equal(t, "the result", task.Result, "It is running.")
}
