//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/session"
	"muster/test/e2e/script"
)

// TestGemini takes the real program through the states that its hooks do not tell.
func TestGemini(t *testing.T) {
	r := New(t, Gemini)
	t.Log(r.Run("muster", "install", "gemini"))
	r.Model.On("ask first", script.Ask("until test -e go-on; do sleep 0.1; done"), script.Say("Allowed."))
	r.Model.On("think long", script.NewGate().Hold(script.Say("Thought.")))
	r.Model.On("break down", script.Fail(400))
	review := script.Tool("invoke_agent", script.Args{"agent_name": "generalist", "prompt": "Review the API"})
	r.Model.On("fan out", review, script.Say("Fanned."))
	handIn := script.Tool("complete_task", script.Args{"result": script.Args{"response": "Sound."}})
	r.Model.On("Review the API", script.Ask("touch reviewed"), handIn)
	a := r.Start(Gemini)
	side := sidebar(r, a.Pane)
	inState(r, a.Pane, session.Idle)

	a.Prompt("ask first")
	inState(r, a.Pane, session.Blocked)
	side.Wait("◆ gemini", "Allow: until test")
	a.Approve()
	inState(r, a.Pane, session.Working)
	side.Wait("● gemini")
	r.WriteFile("go-on", "")
	inState(r, a.Pane, session.Done)
	r.Until("both responses are counted", func() bool {
		row := sessions(r)[0]
		return row.Model == geminiModel && row.Context.Tokens == script.InputTokens &&
			row.Usage.Tokens == 2*(script.InputTokens+script.OutputTokens)
	})

	a.Prompt("think long")
	inState(r, a.Pane, session.Working)
	a.Wait("esc to cancel")
	a.Keys("Escape")
	inState(r, a.Pane, session.Idle)

	a.Prompt("ask first, again")
	inState(r, a.Pane, session.Blocked)
	a.Deny()
	inState(r, a.Pane, session.Idle)

	a.Prompt("break down")
	inState(r, a.Pane, session.Failed)
	side.Wait("✗ gemini", "scripted failure")

	a.Prompt("fan out")
	inState(r, a.Pane, session.Blocked)
	side.Wait("Review the API", "Allow: touch reviewed")
	t.Log("\n" + side.Screen())
	if shown := r.Run("muster", "show", sessions(r)[0].Subagents[0].ID); !strings.Contains(shown, "touch reviewed") {
		t.Errorf("the subagent's detail lacks its call:\n%s", shown)
	}
	a.Approve()
	inState(r, a.Pane, session.Done)
	if child := sessions(r)[0].Subagents[0]; child.State != session.Done || child.Preview != "Sound." || child.Usage.Tokens == 0 {
		t.Errorf("the subagent ended as %+v", child)
	}

	a.Quit()
	side.WaitGone("gemini")
	if report := r.Run("muster", "doctor"); strings.Contains(report, "fix:") {
		t.Error(report)
	}
}

func TestGeminiTakesPromptsWithMusterGone(t *testing.T) {
	r := New(t, Gemini)
	r.Run("muster", "install", "gemini")
	r.Check(os.Remove(filepath.Join(r.Bin, "muster")))
	r.Model.On("say hello", script.Say("Greetings."))
	a := r.Start(Gemini)
	a.Prompt("say hello")
	a.Wait("Greetings.")
	if screen := a.Screen(); strings.Contains(screen, "failed") || strings.Contains(screen, "No such file") {
		t.Errorf("the hooks disturb it:\n%s", screen)
	}
}
