package feed_test

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"muster/internal/provider/all"
	"muster/test/stage"
)

// transcribe adds a row about the turn t to the transcript of the agent's present thread.
func transcribe(a *stage.Agent, kind, fields string) {
	a.Append(a.Files()+".jsonl", fmt.Sprintf(`{"type":%q,"payload":{"turn_id":"t",%s}}`+"\n", kind, fields))
}

func TestASideChatLeavesTheMainThreadItsRowAndPane(t *testing.T) {
	for _, daemon := range []bool{true, false} {
		s := stage.New(t)
		terminal := s.AgentInPane(stage.Codex, "work")
		main := terminal
		if daemon {
			main = s.CodexDaemon()
		}
		prompt(main, "main-thread", "Billing")
		side := new(*main)
		side.Thread = "side-thread"
		terminal.SetTitle("side-thread")
		transcribe(side, "session_meta", `"thread_source":"tui_side_chat","forked_from_id":"main-thread"`)
		side.Event("SessionStart", `"source":"fork"`)
		side.Event("UserPromptSubmit", `"turn_id":"t"`)
		side.Event("PermissionRequest", `"turn_id":"t","tool_name":"Bash"`)
		s.Shows(s.Board, "blocked {side chat:working}")
		side.Event("Stop", `"turn_id":"t","last_assistant_message":"Aside."`)
		side.Event("SessionEnd")
		s.Shows(s.Board, "working {side chat:done}")
		main.Event("Stop", `"turn_id":"t","last_assistant_message":"Billed."`)
		s.Shows(s.Board, "done {side chat:done}")
		equal(t, "the pane", paneOf(s.Board(), "main-thread"), terminal.Pane)
		equal(t, "the preview", rowOf(s.Board(), "main-thread").Preview, "Billed.")
	}
}

func TestATurnGoesOnAfterARefusedStop(t *testing.T) {
	for want, ending := range map[string]string{"done": `"type":"task_complete"`, "failed": `"type":"task_complete","error":{}`} {
		s := stage.New(t)
		a := s.Agent(stage.Codex)
		prompt(a, "thread", "Fix")
		transcribe(a, "event_msg", `"type":"task_started"`)
		a.Event("Stop", `"turn_id":"t"`)
		watched := s.Watch()
		s.Shows(watched, "working")
		transcribe(a, "event_msg", ending)
		s.Shows(watched, want)
	}
}

func TestASubagentThatEndedWithNoHookGoesAtTheNextPrompt(t *testing.T) {
	for state, ending := range map[string]string{"failed": `"type":"task_complete","error":{}`, "stopped": `"type":"turn_aborted"`} {
		s := stage.New(t)
		lead := s.Agent(stage.Codex)
		prompt(lead, "thread", "Fix")
		transcript := s.Home + "/kid.jsonl"
		lead.Hook(fmt.Sprintf(`{"hook_event_name":"SubagentStart","session_id":"thread","turn_id":"t",`+
			`"agent_id":"kid","agent_type":"kid","transcript_path":%q}`, transcript))
		prompt(lead, "thread", "Hurry")
		now := time.Now().Format(time.RFC3339Nano)
		s.Write(transcript, fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{"turn_id":"t",%s}}`+"\n", now, ending))
		lead.Event("Stop")
		s.Shows(s.Board, "done {kid:"+state+"}")
		prompt(lead, "thread", "Next")
		s.Shows(s.Board, "working")
	}
}

func TestAReviewedRequestBlocksOnlyOnceItReachesAPerson(t *testing.T) {
	s := stage.New(t)
	a := s.AgentInPane(stage.Codex, "work")
	prompt(a, "thread", "Tidy")
	transcribe(a, "turn_context", `"approvals_reviewer":"auto_review"`)
	a.Event("PermissionRequest", `"turn_id":"t","tool_name":"Bash"`)
	s.Shows(s.Board, "working")
	a.SetTitle("[ ! ] Action Required | Tidy")
	s.Shows(s.Board, "blocked")
	a.Event("PostToolUse", `"turn_id":"t"`)
	s.Shows(s.Board, "working")
}

func TestOnlyATitleThatSpinsOrHasAskedSettlesARequest(t *testing.T) {
	s := stage.New(t)
	a := s.AgentInPane(stage.Codex, "work")
	prompt(a, "thread", "Tidy")
	a.Event("PermissionRequest", `"tool_name":"Bash"`)
	stop := a.Spin("Tidy")
	s.Shows(s.Board, "working")
	stop()
	s.Shows(s.Board, "blocked")
	stop = a.Spin("Tidy")
	s.Shows(s.Board, "working")
	stop()
	s.Until("the dialog opens late", func() bool {
		a.SetTitle("[ ! ] Action Required | Tidy")
		return stage.Outline(s.Board()) == "blocked" && a.Format(a.Pane, "#{pane_title}")[0] == '['
	})
	a.SetTitle("Tidy")
	s.Shows(s.Board, "working")
}

func TestATerminalUnderItsReleaseNameHasItsPane(t *testing.T) {
	s := stage.New(t)
	terminal := startInPane(s, "codex-x86_64-unknown-linux-musl", "")
	terminal.SetTitle("Search | shop")
	prompt(s.CodexDaemon(), "thread", "Search")
	equal(t, "the pane", paneOf(s.Board(), "thread"), terminal.Pane)
}

func TestACallerUnderAnyNameIsKnownByItsRecord(t *testing.T) {
	s := stage.New(t)
	a := s.Adopt(stage.Codex, s.Spawn(exec.Command(s.Program("cx"), "-c", "read line")).PID, "")
	prompt(a, "thread", "Search")
	agent, _, _ := all.Providers().NearestAgent(a.Process.PID, s.Store)
	equal(t, "the caller", agent.Process, a.Process)
}
