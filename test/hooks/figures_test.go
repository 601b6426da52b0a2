package hooks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/provider/gemini"
	"muster/internal/provider/pi"
	"muster/internal/session"
	"muster/test/rig"
	"muster/test/stage"
)

// pageOf gives an agent a transcript and one hook, and returns its page with the earlier turns.
func pageOf(t *testing.T, name session.Provider, hook string, rows ...string) (page board.Detail) {
	s := stage.New(t)
	a := s.Agent(name)
	transcript := s.Root + "/session-" + a.Thread + ".jsonl"
	s.Write(transcript, strings.Join(rows, "\n")+"\n")
	s.Write(a.Origin.Home+"/tasks/my-list/1.json", `{"subject":"Read it","status":"pending"}`)
	t.Setenv("CLAUDE_CODE_TASK_LIST_ID", "my/list")
	a.Hook(strings.NewReplacer("THREAD", a.Thread, "FILE", transcript, "REPO", s.Repo).Replace(hook))
	s.Check(json.Unmarshal([]byte(s.Run("muster", "show", "--json", "--earlier", a.Thread)), &page))
	return page
}

func hookNamed(name string) string {
	return `{"hook_event_name":"` + name + `","session_id":"THREAD","transcript_path":"FILE","cwd":"REPO"}`
}

func TestFiguresAgreeWithTheAgents(t *testing.T) {
	response := func(id string, second, tokens int, more string) string {
		const row = `{"type":"assistant","timestamp":"2027-01-01T00:00:%02dZ"%s,"message":{"id":%q,"usage":{"input_tokens":%d}}}`
		return fmt.Sprintf(row, second, more, id, tokens)
	}
	const advised = `{"type":"assistant","message":{"id":"a","usage":{"input_tokens":182,"iterations":[` +
		`{"type":"message","input_tokens":90},{"type":"advisor_message","input_tokens":93},{"type":"message","input_tokens":92}]}}}`
	recorded := func(total int) string {
		return fmt.Sprintf(`{"type":"token_usage_record","payload":{"thread_token_usage":{"total_tokens":%d}}}`, total)
	}
	counted := func(total, last int) string {
		const row = `{"type":"event_msg","payload":{"type":"token_count","info":` +
			`{"total_token_usage":{"total_tokens":%d},"last_token_usage":{"total_tokens":%d},"model_context_window":400}}}`
		return fmt.Sprintf(row, total, last)
	}
	for name, c := range map[string]struct {
		provider       session.Provider
		rows           []string
		context, spent int
	}{
		"an advisor": {stage.Claude, []string{advised}, 92, 275},
		"rows written again": {
			stage.Claude, []string{response("a", 1, 10, ""), response("b", 2, 20, ""), response("a", 1, 10, ""), response("c", 3, 5, "")},
			5, 35,
		},
		"a branch": {
			stage.Claude, []string{response("a", 1, 50, `,"forkedFrom":{"sessionId":"x"}`), response("b", 2, 60, "")}, 60, 60,
		},
		"an overflow":           {stage.Codex, []string{recorded(600), counted(600, 150), counted(400, 0)}, 400, 600},
		"a turn after that":     {stage.Codex, []string{counted(400, 0), recorded(610), counted(410, 10)}, 10, 610},
		"a Codex that is older": {stage.Codex, []string{counted(70, 30)}, 30, 70},
	} {
		t.Run(name, func(t *testing.T) {
			page := pageOf(t, c.provider, hookNamed("Stop"), c.rows...)
			rig.Equal(t, "the context and what was spent", [2]int{page.Context.Tokens, page.Usage.Tokens}, [2]int{c.context, c.spent})
		})
	}
}

func TestPagesAgreeWithTheAgents(t *testing.T) {
	user := func(words string) string { return `{"type":"user","message":{"content":"` + words + `"}}` }
	said := func(words string) string { return `{"type":"assistant","message":{"content":"` + words + `"}}` }
	queued := func(mode, words string) string {
		return `{"type":"attachment","attachment":{"type":"queued_command","commandMode":"` + mode + `","prompt":"` + words + `"}}`
	}
	t.Run("Claude", func(t *testing.T) {
		page := pageOf(t, stage.Claude, hookNamed("Stop"), user("Sum it up"), said("Soon."), said("The sum."),
			user("Format it"), queued("prompt", "Use tabs"), queued("task-notification", "A task ended"), said("Done."))
		rig.Equal(t, "the prompt", page.Prompt, "Format it\n\nUse tabs")
		rig.Equal(t, "the named task list", fmt.Sprint(page.Todos), "[{Read it queued}]")
		rig.Equal(t, "the earlier turns", fmt.Sprint(page.Earlier), fmt.Sprint([]board.Turn{{Prompt: "Sum it up", Result: "The sum."}}))
	})
	t.Run("a skill of Pi's", func(t *testing.T) {
		page := pageOf(t, pi.Name, `{"type":"agent_start","ctx":{"sessionId":"THREAD","sessionFile":"FILE","cwd":"REPO"}}`,
			`{"type":"message","message":{"role":"user","content":"<skill name=\"tidy\" location=\"/s\">\nRules.\n</skill>\n\nthe docs"}}`)
		rig.Equal(t, "the prompt", page.Prompt, "/skill:tidy the docs")
	})
	t.Run("Gemini's commands", func(t *testing.T) {
		call := func(id, output string) string {
			return `{"id":"` + id + `","name":"run_shell_command","status":"success","args":{"command":"make"},` +
				`"result":[{"functionResponse":{"response":{"output":"Output: ` + output + `\nProcess Group PGID: 7"}}}]}`
		}
		page := pageOf(t, gemini.Name, hookNamed("AfterAgent"),
			`{"type":"gemini","toolCalls":[`+call("a", `no\nExit Code: 3`)+","+call("b", `a log:\nExit Code: 3\nof last week`)+`]}`)
		rig.Equal(t, "the calls", fmt.Sprint(page.Calls[0].State, " ", page.Calls[0].Error, ", ", page.Calls[1].State),
			"failed Exit code 3\nno, done")
	})
	t.Run("Codex's patches", func(t *testing.T) {
		const patch = "*** Begin Patch\n*** Update File: a.go\n@@\n-old\n+new\n+more\n*** Delete File: b.go\n*** End Patch"
		quoted, _ := json.Marshal(patch)
		for _, script := range []string{"text(await tools.apply_patch(" + string(quoted) + "))", "const p = `" + patch +
			"`; await tools.apply_patch(p)"} {
			input, _ := json.Marshal(script)
			page := pageOf(t, stage.Codex,
				strings.Replace(hookNamed("PermissionRequest"), "{",
					`{"tool_name":"apply_patch","tool_input":{"command":`+string(quoted)+`},`, 1),
				`{"type":"response_item","payload":{"type":"custom_tool_call","call_id":"c","name":"exec","input":`+string(input)+`}}`)
			rig.Equal(t, "the row", page.Preview, "Allow: Edit a.go +2 -1, b.go deleted")
			rig.Equal(t, "the call", page.Calls[0].Tool+" "+page.Calls[0].Input, "Edit a.go +2 -1, b.go deleted")
			rig.Equal(t, "the request", page.Requests[0].Text,
				"a.go +2 -1, b.go deleted\nupdate a.go\n@@\n- old\n+ new\n+ more\n\ndelete b.go")
		}
	})
}

func TestOpencodesRowHasTheCommandAsItIs(t *testing.T) {
	s := stage.New(t)
	s.Agent(stage.OpenCode).Hook(`[{"type":"session.tool.called","data":{"sessionID":"s","id":"c","input":{"command":"a && b > c"}}},
		{"type":"permission.asked","data":{"sessionID":"s","id":"p","action":"shell","resources":["a","b"],"source":{"id":"c"}}}]`)
	rig.Equal(t, "the preview", s.Board().Cards[0].Sessions[0].Preview, "Allow: a && b > c")
}

func TestARowFollowsClaudeToAnotherProject(t *testing.T) {
	s := stage.New(t)
	a := s.Agent(stage.Claude)
	a.Event("Stop")
	a.Dir = s.Root + "/other"
	s.Until("the row moves", func() bool {
		a.Says("idle", "")
		return s.Board().Cards[0].Name == "other"
	})
}
