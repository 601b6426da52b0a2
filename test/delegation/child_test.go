package delegation

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/delegate"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/test/rig"
)

func TestHowATaskEnds(t *testing.T) {
	p := rig.ClaudeParent(rig.Delegating(t), "default")
	for script, want := range map[string]string{
		"say fine":                      "completed fine",
		"true":                          "failed the turn ended with no answer",
		"say ''":                        "failed the turn ended with no answer",
		"say fine; echo no >&2; exit 3": "failed claude: exit status 3: no",
		`echo '{"type":"result","subtype":"success","is_error":true,"result":"API Error"}'`: "failed API Error",
		`head -c 9000000 /dev/zero | tr '\0' x | fold; echo; say long`:                      "completed long",
	} {
		task := p.Delegate(script, rig.Waiting)
		rig.Equal(t, script, fmt.Sprint(task.Status, " ", task.Result, task.Error), want)
		if info, err := os.Stat(p.Store.Output(task.ID)); err != nil || info.Size() > 8<<20 {
			t.Errorf("%s: the raw output: %v, %v", script, info, err)
		}
	}
}

func TestAChildHasItsParentsEnvironmentButNotItsIdentity(t *testing.T) {
	s := rig.Delegating(t)
	identity := []string{
		"TMUX", "TMUX_PANE", "CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_TOKEN",
		"CODEX_THREAD_ID", "CODEX_SANDBOX_NETWORK_DISABLED", "OPENCODE", "OPENCODE_SESSION_ID",
		"GEMINI_CLI", "GEMINI_SESSION_ID", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_IDE_WORKSPACE_PATH",
		"GEMINI_CLI_IDE_SERVER_PORT", "PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_MODEL", "PI_SUBAGENT_CHILD",
	}
	for _, name := range identity {
		t.Setenv(name, s.Root+"/parent")
	}
	t.Setenv("CLAUDE_CODE_USE_VERTEX", "kept")
	// Gemini hands an unset key to its servers as an empty one.
	t.Setenv("ANTHROPIC_API_KEY", "")
	script := `say "[$` + strings.Join(identity, "$") + `] $CLAUDE_CODE_USE_VERTEX ${ANTHROPIC_API_KEY-unset}"`
	rig.Equal(t, "what the child saw", rig.ClaudeParent(s, "default").Delegate(script, rig.Waiting).Result, "[] kept unset")
}

// Gemini refuses every request that offers a tool with a list of types.
func TestEveryInputHasOneTypeAndNullMeansAbsent(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	list, err := p.Session.ListTools(context.Background(), nil)
	s.Check(err)
	rig.Equal(t, "any tools", len(list.Tools) > 0, true)
	for _, tool := range list.Tools {
		schema, err := json.Marshal(tool.InputSchema)
		s.Check(err)
		if strings.Contains(string(schema), `"type":[`) || strings.Contains(string(schema), "anyOf") {
			t.Errorf("%s: %s", tool.Name, schema)
		}
		if tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
			t.Errorf("%s claims to be read-only, but any tool may commit the work that a reboot has left", tool.Name)
		}
	}
	rig.Equal(t, "a task", p.Delegate("say ok", rig.Waiting, `"model":null,"workflow":{"id":"g","phase":null,"phases":null}`).Result, "ok")
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","progress":"kept","phases":[{"index":0,"title":null}]}`)
	g := rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","progress":null,"phases":null}`)
	rig.Equal(t, "the progress", g.Progress, "kept")
	p.Refuses("delegate_task", `{"task":null}`, "task")
}

func TestOnlyAnAncestorOrAPersonCancels(t *testing.T) {
	s := rig.Delegating(t)
	p, other := rig.ClaudeParent(s, "default"), rig.ClaudeParent(s, "bypassPermissions")
	cancelling := func(id string) string { return `{"taskId":"` + id + `"}` }
	sibling := p.Delegate("await never")
	other.Refuses("task_cancel", cancelling(sibling.ID), "belongs to another thread")

	child := p.Delegate(`muster task cancel ` + sibling.ID + ` 2> "$HOME/told"
		muster delegate --title below 'await never' > /dev/null; touch "$HOME/delegated"; await never`)
	s.Until("the child has delegated", func() bool { return disk.Stat(s.Home + "/delegated").Exists() })
	rig.Equal(t, "that a child was refused", strings.Contains(s.Read(s.Home+"/told"), "belongs to another thread"), true)
	below := ledger.Open(s.Store, ledger.KeyOf(s.Store, child.ID)).Tasks()[0]
	other.Refuses("task_cancel", cancelling(below.ID), "belongs to another thread")
	rig.Equal(t, "a task below its own", rig.Call[delegate.TaskReport](p, "task_cancel", cancelling(below.ID)).Status, ledger.TaskCancelled)

	status := func() ledger.TaskStatus {
		return rig.Call[delegate.TaskReport](p, "task_status", cancelling(sibling.ID)).Status
	}
	rig.Equal(t, "the task after the refusals", status(), ledger.TaskRunning)
	s.Run("muster", "task", "cancel", sibling.ID)
	rig.Equal(t, "the task that a person cancelled", status(), ledger.TaskCancelled)
}
