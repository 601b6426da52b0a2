package claude_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/provider/claude"
	"muster/internal/session"
)

// outcome writes events as "kind state text; ...", or the error.
func outcome(payload string) string {
	events, err := claude.Provider{}.Events([]byte(payload), session.Origin{})
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, e := range events {
		all = append(all, strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.State, " ", e.Text)), " "))
	}
	return strings.Join(all, "; ")
}

func hook(event, fields string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":"/src"%s}`, event, fields)
}

func TestClaudeHooks(t *testing.T) {
	for _, test := range []struct{ payload, want string }{
		{hook("SessionStart", `,"source":"startup"`), "opened"},
		{hook("SessionStart", `,"source":"compact"`), "noted"},
		{hook("SessionEnd", `,"reason":"clear"`), "noted"},
		{hook("SessionEnd", `,"reason":"other"`), "closed"},
		{hook("UserPromptSubmit", `,"prompt":"Fix\n\tit \u001b[31mnow"`), "prompted Fix it now"},
		{hook("UserPromptSubmit", `,"prompt":"<task-notification><task-id>t</task-id>"`), "notified"},
		{hook("PreToolUse", `,"tool_name":"Read","tool_input":{"file_path":"/src/a/b.go"}`), "progressed Read a/b.go"},
		{hook("PreToolUse", `,"tool_name":"mcp__db__query","tool_input":{"command":["x"],"query":"select"}`), "progressed query select"},
		{hook("PermissionRequest", `,"tool_name":"Bash","tool_input":{"command":"rm x"}`), "asked blocked Allow: rm x"},
		{
			hook("PermissionRequest", `,"tool_name":"AskUserQuestion","tool_input":{"questions":[{"question":"Why?"}]}`),
			"asked waiting Why?",
		},
		{hook("PostToolUse", `,"tool_name":"Bash","tool_response":[1],"model":{"id":"x"}`), "progressed"},
		{hook("StopFailure", `,"error":"rate_limit"`), "finished failed rate_limit"},
		{hook("SubagentStop", ""), ""},
		{hook("Notification", `,"notification_type":"idle_prompt"`), ""},
		{hook("SomethingNew", ""), ""},
		{hook("Stop", `,"agent_id":"../../x"`), "no usable agent_id"},
		{`{}`, "no hook_event_name"},
	} {
		if got := outcome(test.payload); got != test.want {
			t.Errorf("%s\n got %q\nwant %q", test.payload, got, test.want)
		}
	}
}

func TestTheAccessOfEachPermissionMode(t *testing.T) {
	for mode, want := range map[string]session.Access{
		"default": session.Read, "plan": session.Read, "dontAsk": session.Read, "somethingNew": session.Read,
		"acceptEdits": session.Edit, "auto": session.Edit, "bypassPermissions": session.Full,
	} {
		events, err := claude.Provider{}.Events([]byte(hook("PreToolUse", `,"permission_mode":"`+mode+`"`)), session.Origin{})
		if err != nil || events[0].Access != want {
			t.Errorf("%s: got %+v, %v; want %s", mode, events, err, want)
		}
	}
}
