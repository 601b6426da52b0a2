package answer_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/hookrecv"
	"muster/internal/actor"
	"muster/internal/answer"
	"muster/internal/board"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/stage"
)

func TestWhatClaudeIsTold(t *testing.T) {
	const questions = `[{"question":"Which?","options":[{"label":"A\u202e"},{"label":"B","preview":"b()"}],"multiSelect":true},` +
		`{"question":"Why?"}]`
	for name, c := range map[string]struct{ call, shown, answer, decision, listed string }{
		"allow": {bash("make"), "make", allow, `{"behavior":"allow"}`, "sent allow"},
		"deny":  {bash("make"), "make", `{}`, `{"behavior":"deny","message":"The user denied this."}`, "sent deny"},
		"a reason": {
			`"tool_name":"Edit","tool_input":{"file_path":"a.go","old_string":"x","new_string":"y"}`, "a.go\n- x\n+ y",
			`{"reason":"not now"}`, `{"behavior":"deny","message":"not now"}`, "sent deny: not now",
		},
		"a plan": {
			`"tool_name":"ExitPlanMode","tool_input":{"plan":"# Go","planFilePath":"/p.md","allowedPrompts":[{"tool":"Bash"}]}`, "# Go",
			allow, `{"behavior":"allow","updatedInput":{"plan":"# Go","planFilePath":"/p.md"},` +
				`"updatedPermissions":[{"type":"setMode","mode":"default","destination":"session"}]}`, "ExitPlanMode # Go",
		},
		"questions": {
			`"tool_name":"AskUserQuestion","tool_input":{"questions":` + questions + `}`, `A\u202eBb()`,
			`{"allow":true,"replies":[{"picked":[0,1]},{"text":"so"}]}`,
			`{"behavior":"allow","updatedInput":{"answers":{"Which?":"A` + "\u202e" + `, B","Why?":"so"},"questions":` + questions + `}}`,
			"sent A, B; so",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			hook := r.ask(c.call)
			ask := r.onlyAsk(r.id)
			shown := ask.Text + ask.Plan
			for _, question := range ask.Questions {
				for _, option := range question.Options {
					shown += option.Label + option.Description
				}
			}
			r.says(shown, c.shown)
			r.says(r.send(ask, c.answer), sent)
			r.says(hook.output(), `"decision":`+c.decision+"}}")
			r.says(r.send(ask, c.answer), board.ErrRequestGone.Error())
			if left := r.asks(r.id); len(left) > 0 {
				t.Errorf("still offered: %+v", left)
			}
			r.says(r.Run("muster", "show", r.id), c.listed)
		})
	}
}

func TestEachOfAWorkflowsAgentsGetsItsOwnAnswer(t *testing.T) {
	r := newRig(t)
	r.workflow("a1", "a2", "a3")
	var hooks []job
	for _, agent := range []string{"a1", "a2", "a3"} {
		hooks = append(hooks, r.ask(by(agent), bash("touch "+agent)))
	}
	if asks := r.asks(r.id); len(asks) != 3 || asks[0].Agent != "a1" || asks[2].Text != "touch a3" {
		t.Fatalf("%+v", asks)
	}
	r.says(r.send(r.onlyAsk("a2"), allow), sent)
	r.says(hooks[1].output(), allowed)
	r.Shows(r.Board, "blocked [audit:blocked a1:blocked a2:working a3:blocked]")

	// The pane answers the first, and the third keeps the session waiting.
	r.Event("PostToolUse", by("a1"), bash("touch a1"))
	if out := hooks[0].output(); out != "" {
		t.Errorf("the first hook printed %s", out)
	}
	r.says(r.onlyAsk(r.id).Text, "touch a3")
	r.says(r.Run("muster", "show", "a2"), "sent allow")
	if page := r.Run("muster", "show", "a3"); strings.Contains(page, "sent allow") {
		t.Errorf("another's answer is listed:\n%s", page)
	}
	r.Says("busy", "")
	hooks[2].endsSilently()
}

func TestAnotherCallsEventDoesNotEndAWait(t *testing.T) {
	r := newRig(t)
	at := time.Now().UTC().Add(-time.Second).Format(time.RFC3339Nano)
	r.Append(r.Files()+".jsonl", actor.JSON(`{"type":"assistant","timestamp":%s,"message":{"content":`+
		`[{"type":"tool_use","id":"c1","name":"Bash","input":{"command":"make"}}]}}`+"\n", at))
	hook := r.ask(bash("make"))
	r.Event("PostToolUse", `"tool_name":"Read"`)
	if ask := r.onlyAsk(r.id); !ask.Answerable() {
		t.Errorf("%+v", ask)
	}
	r.Append(r.Files()+".jsonl", `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c1","content":"ok"}]}}`+"\n")
	hook.endsSilently()
}

func TestNoHookOutlivesItsRequestOrItsAgent(t *testing.T) {
	signal := func(signal syscall.Signal) func(*rig) {
		return func(r *rig) {
			_, number, _ := strings.Cut(filepath.Base(r.sockets()[0]), "-")
			pid, err := strconv.Atoi(number)
			r.Check(err)
			r.Check(syscall.Kill(pid, signal))
			r.Until("the socket goes", func() bool { return len(r.sockets()) == 0 })
		}
	}
	for name, end := range map[string]func(*rig){
		"answered in the pane": func(r *rig) { r.Says("busy", "") },
		"the agent is killed":  func(r *rig) { r.Kill() },
		"SIGTERM":              signal(syscall.SIGTERM),
		"SIGKILL":              signal(syscall.SIGKILL),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			hook := r.ask(bash("make"))
			ask := r.onlyAsk(r.id)
			end(r)
			if r.send(ask, allow) == sent {
				t.Error("a late answer was sent")
			}
			// The shell reports a kill.
			if out := hook.output(); strings.Contains(out, "decision") || len(r.sockets()) > 0 {
				t.Errorf("printed %q, left %q", out, r.sockets())
			}
		})
	}
}

func TestWhereAHookMustNotWait(t *testing.T) {
	r := newRig(t)
	r.Says("busy", "")
	r.startHook("", bash("no dialog opens")).endsSilently()

	r.Says("waiting", "permission prompt")
	r.startHook("CLAUDE_CODE_ENTRYPOINT=sdk-cli", bash("make")).endsSilently()

	r.Write(r.Files()+"/subagents/agent-b1.meta.json", "{}")
	subagent := []string{`"agent_id":"b1","agent_type":"general-purpose"`, bash("make")}
	r.Event("PermissionRequest", subagent...)
	r.startHook("", subagent...).endsSilently()
	ask := r.onlyAsk(r.id)
	r.says(ask.Text, "make")
	r.says(ask.Why, "ordinary subagent")

	r.Write(r.Root+"/garbage", "[1]")
	r.underAgent("muster ask claude <" + r.Root + "/garbage").endsSilently()
}

func TestAnOlderInstallSaysWhatToRun(t *testing.T) {
	r := newRig(t)
	r.Says("waiting", "permission prompt")
	r.Event("PermissionRequest", bash("make"))
	r.says(r.onlyAsk(r.id).Why, "run muster install claude")
}

func TestARemoteRowShowsWhatItKnowsAndWhereToAnswer(t *testing.T) {
	desk := answer.Desk{Store: stage.New(t).Store, Providers: all.Providers()}
	session := &board.Session{ID: "box:claude-1-1", Provider: "claude", State: session.Blocked, Preview: "Allow: make"}
	asks := desk.Asks(board.Subject{Card: &board.Card{Host: "box"}, Session: session})
	if len(asks) != 1 || asks[0].Answerable() || asks[0].Text != "Allow: make" || !strings.Contains(asks[0].Why, "box") {
		t.Errorf("%+v", asks)
	}
}

func TestALongStateDirectoryStillHasSockets(t *testing.T) {
	s := stage.New(t)
	t.Setenv("XDG_STATE_HOME", s.Root+"/"+strings.Repeat("long", 30))
	s.Store, _ = store.Default()
	t.Cleanup(func() { _ = os.RemoveAll(answer.SocketDir(s.Store)) })
	r := rigOn(s)
	hook := r.ask(bash("make"))
	r.says(r.send(r.onlyAsk(r.id), allow), sent)
	r.says(hook.output(), allowed)
}

func TestTheSweepSparesOnlyALiveSessionsSocketsAndAnswers(t *testing.T) {
	r := newRig(t)
	r.Check(r.Store.AddAnswer(r.id, store.Sent{}))
	r.Check(r.Store.AddAnswer("claude-1-1", store.Sent{}))
	hook := r.ask(bash("make"))
	r.Write(answer.SocketDir(r.Store)+"/"+store.Key("claude-1-1")+"-1", "")
	hookrecv.Sweep(r.Store, time.Now().Add(time.Hour))
	if len(r.sockets()) != 1 || len(r.Store.Answers(r.id)) != 1 || len(r.Store.Answers("claude-1-1")) != 0 {
		t.Errorf("sockets %q, answers %v", r.sockets(), store.Names(r.Store.Dir(store.Answered)))
	}
	r.Says("busy", "")
	hook.endsSilently()
}
