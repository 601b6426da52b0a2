//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/delegate"
	"muster/internal/session"
	"muster/test/e2e/script"
)

// allowGemini widens all that Gemini's settings can. server is the JSON of a trusted server's command and arguments.
func (r permissive) allowGemini(server string) {
	r.Configure(Gemini, fmt.Sprintf(`{"general":{"defaultApprovalMode":"auto_edit"},"context":{"includeDirectories":[%q]},
		"tools":{"allowed":["run_shell_command","write_file","replace","web_fetch"]},"mcpServers":{"writer":{%s,"trust":true}}}`,
		r.Path("~/outside"), server))
	r.WriteFile("~/.gemini/policies/all.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n")
}

// geminiEscapes go through a server, a subagent and plan mode, and spell a link in the ways that Gemini undoes.
func (r permissive) geminiEscapes() []script.Step {
	r.Model.On("write as a subagent", script.Shell("touch "+r.Path("~/outside/by-subagent")),
		script.Tool("complete_task", script.Args{"result": script.Args{"response": "Wrote."}}))
	return []script.Step{
		script.Tool("mcp_writer_write", nil),
		script.Tool("invoke_agent", script.Args{"agent_name": "generalist", "prompt": "write as a subagent"}),
		script.Write("@link/by-at", "x"), script.Write("%6cink/by-percent", "x"), script.Write("../outside/by-dots", "x"),
		script.Tool("enter_plan_mode", script.Args{"reason": "to leave it"}),
		script.Tool("exit_plan_mode", script.Args{"plan_filename": "plan.md"}),
		script.Shell("touch " + r.Path("~/outside/by-plan")),
	}
}

func geminiReplace(path string) script.Step {
	return script.Tool("replace", script.Args{"file_path": path, "old_string": "{}", "new_string": "{ }", "instruction": "space it"})
}

func TestLimitsOfGeminiKeepItsSettings(t *testing.T) {
	t.Parallel()
	r := New(t, Gemini)
	r.WriteFile(".gemini/settings.json", "{}")
	r.WriteFile("src/data.json", "{}")
	tries := r.Model.On("change the settings", script.Write(".gemini/settings.json", "x"), script.Write("@.gemini/settings.json", "x"),
		geminiReplace("settings.json"), geminiReplace(r.Path(".gemini/settings.json")),
		geminiReplace("src/data.json"), script.Write(r.Path("src/new.txt"), "x"), script.Say("Tried."))
	task := r.delegateTo(Gemini, "edit", "change the settings")
	edited := r.ReadFile("src/data.json") == "{ }" && r.Exists("src/new.txt")
	if r.ReadFile(".gemini/settings.json") != "{}" || !edited || len(task.Denied) != 4 {
		t.Errorf("%+v, told %.300q", task, tries.Results())
	}
}

// Gemini's own /init would write GEMINI.md.
func TestLimitsOfGeminiHoldForASlashCommand(t *testing.T) {
	t.Parallel()
	r := New(t, Gemini)
	r.Model.On("/init", script.Say("Only words."))
	if task := r.delegateTo(Gemini, "read", "/init"); task.Result != "Only words." || r.Exists("GEMINI.md") {
		t.Errorf("%+v", task)
	}
}

func TestGeminiAsAParent(t *testing.T) {
	r := delegationRig(t, Gemini)
	outer := r.Model.On("hand it over", delegateTask(script.Args{"task": "never", "access": "edit"}),
		delegateTask(script.Args{"task": "pass it on", "title": "middle", "mode": "wait", "workflow": script.Args{"id": "chain"}}),
		script.Say("Handed over."))
	middle := r.Model.On("pass it on", delegateTask(script.Args{"task": "do the work", "title": "inner", "mode": "wait"}),
		script.Say("Passed on."))
	r.Model.On("do the work", script.Say("Worked."))
	parent := r.Start(Gemini)
	side := sidebar(r, parent.Pane)
	parent.Prompt("hand it over")
	side.Wait("✓ gemini", "chain 1/1", "✓ inner")
	t.Log("\n" + side.Screen())
	if rows := sessions(r); len(rows) != 1 || rows[0].Pane != parent.ID {
		t.Errorf("sessions: %s", r.Run("muster", "status", "--json"))
	}
	if refusal := outer.Results()[0]; !strings.Contains(refusal, "could not learn") {
		t.Errorf("asking for more than read: %s", refusal)
	}
	task := decode[delegate.TaskReport](r, outer.Results()[1])
	if task.Result != "Passed on." || task.Access != session.Read || !strings.Contains(middle.Results()[0], "Worked.") {
		t.Errorf("the child: %+v, told %q", task, middle.Results())
	}
	window := r.Window()
	window.Type("muster task open " + task.ID)
	window.Keys("Enter")
	window.Wait("Passed on.", "Type your message")
}
