//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/test/e2e/script"
)

func TestAChildsTerms(t *testing.T) {
	for _, kind := range []Agent{Claude, Codex, Opencode1, Opencode2, Pi, Gemini} {
		t.Run(string(kind), func(t *testing.T) {
			r := delegationRig(t, kind)
			run := func(task string, flags ...string) delegate.TaskReport {
				args := []string{"delegate", "--thread", "t", "--provider", strings.TrimRight(string(kind), "12"), "--json", "--wait",
					"--deadline", "80s", task}
				report := decode[delegate.TaskReport](r, r.Run("muster", append(args, flags...)...))
				t.Logf("%s %s: %s %+v", task, report.Status, report.Error, report.Failure)
				return report
			}
			fails := func(report delegate.TaskReport, want board.FailureKind) {
				t.Helper()
				if report.Failure == nil || report.Failure.Kind != want {
					t.Errorf("it did not fail with %s", want)
				}
			}
			resetsAt := time.Now().Add(time.Hour)
			r.Model.On("Meet a limit", script.UsageLimit(resetsAt))
			limited := run("Meet a limit")
			fails(limited, board.FailedAtUsageLimit)
			if kind == Codex && limited.Failure.ResetsAt.Sub(resetsAt).Abs() > time.Minute {
				t.Errorf("it resets at %s, want %s", limited.Failure.ResetsAt, resetsAt)
			}
			r.Model.On("Be signed out", script.FailSaying(401, "Incorrect API key provided"))
			if kind != Claude {
				// Claude tries that again for minutes.
				fails(run("Be signed out"), board.FailedAtAuth)
			}
			status := script.MCP("muster", "workflow_status", nil)
			r.Model.On("Spend", status, status, script.NewGate().Hold(script.Say("Never.")))
			fails(run("Spend", "--max-tokens", "1000"), board.FailedAtTokens)

			r.Model.On("Ask me", script.MCP("muster", "task_ask", script.Args{"question": "Which?"}), script.Say("Asked."))
			if asked := run("Ask me"); asked.Question != "Which?" {
				t.Errorf("its question is %q", asked.Question)
			}
			if kind == Gemini {
				return
			}
			thinks := r.Model.On("Think", script.Say("Thought."))
			if report := run("Think", "--effort", "low"); report.Result != "Thought." {
				t.Errorf("with an effort, its answer is %q", report.Result)
			}
			if (kind == Claude || kind == Codex) && !strings.Contains(thinks.Requests()[0].Body, `"effort":"low"`) {
				t.Error("the model was not given the effort")
			}
		})
	}
}
