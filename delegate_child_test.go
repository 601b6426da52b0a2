package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/delegate"
)

func TestHowATaskEnds(t *testing.T) {
	p := claudeParent(delegating(t), "default")
	for script, want := range map[string]string{
		"say fine":                      "completed fine",
		"true":                          "failed the turn ended with no answer",
		"say ''":                        "failed the turn ended with no answer",
		"say fine; echo no >&2; exit 3": "failed claude: exit status 3: no",
		`echo '{"type":"result","subtype":"success","is_error":true,"result":"API Error"}'`: "failed API Error",
		`head -c 9000000 /dev/zero | tr '\0' x | fold; echo; say long`:                      "completed long",
	} {
		task := p.delegate(script, waiting)
		equal(t, script, fmt.Sprint(task.Status, " ", task.Result, task.Error), want)
		if info, err := os.Stat(p.Store.Output(task.ID)); err != nil || info.Size() > 8<<20 {
			t.Errorf("%s: the raw output: %v, %v", script, info, err)
		}
	}
}

func TestAChildHasItsParentsEnvironmentButNotItsIdentity(t *testing.T) {
	s := delegating(t)
	identity := []string{
		"TMUX", "TMUX_PANE", "CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_TOKEN",
		"CODEX_THREAD_ID", "CODEX_SANDBOX_NETWORK_DISABLED", "OPENCODE", "OPENCODE_SESSION_ID",
	}
	for _, name := range identity {
		t.Setenv(name, s.Root+"/parent")
	}
	t.Setenv("CLAUDE_CODE_USE_VERTEX", "kept")
	task := claudeParent(s, "default").delegate(`say "[$`+strings.Join(identity, "$")+`] $CLAUDE_CODE_USE_VERTEX"`, waiting)
	equal(t, "what the child saw", task.Result, "[] kept")
}

// Gemini refuses every request that offers a tool with a list of types.
func TestEveryInputHasOneTypeAndNullMeansAbsent(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	list, err := p.session.ListTools(context.Background(), nil)
	s.Check(err)
	equal(t, "any tools", len(list.Tools) > 0, true)
	for _, tool := range list.Tools {
		schema, err := json.Marshal(tool.InputSchema)
		s.Check(err)
		if strings.Contains(string(schema), `"type":[`) || strings.Contains(string(schema), "anyOf") {
			t.Errorf("%s: %s", tool.Name, schema)
		}
	}
	equal(t, "a task", p.delegate("say ok", waiting, `"model":null,"workflow":{"id":"g","phase":null,"phases":null}`).Result, "ok")
	call[delegate.GroupReport](p, "workflow_update", `{"id":"g","progress":"kept","phases":[{"index":0,"title":null}]}`)
	g := call[delegate.GroupReport](p, "workflow_update", `{"id":"g","progress":null,"phases":null}`)
	equal(t, "the progress", g.Progress, "kept")
	p.refuses("delegate_task", `{"task":null}`, "task")
}
