//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"muster/internal/session"
	"muster/test/e2e/script"
)

const piReviewScript = `await runs.all([
  {key: "api", label: "Read the API", phase: "Review", agent: "delegate", task: "look at the api"},
  {key: "tests", label: "Read the tests", phase: "Review", agent: "delegate", task: "look at the tests"},
])
await runs.run("report", {label: "Write it up", phase: "Report", agent: "delegate", task: "write the findings"})
return "nothing severe"`

func TestPiWorkflow(t *testing.T) {
	for name, async := range map[string]bool{"background": true, "foreground": false} {
		t.Run(name, func(t *testing.T) {
			r := New(t, Pi)
			r.Run("muster", "install", "pi")
			reviewed, reported := script.NewGate(), script.NewGate()
			r.Model.On("look at the api", script.Say("The API is sound."))
			r.Model.On("look at the tests", reviewed.Hold(script.Say("The tests are sound.")))
			r.Model.On("write the findings", reported.Hold(script.Say("All is sound.")))
			r.Model.On("audit the shop", script.PiWorkflow(piReviewScript, async), script.Say("Launched."))
			pi := r.Start(Pi)
			side := sidebar(r, pi.Pane)
			pi.Prompt("audit the shop")

			side.Wait("● ▾ audit the shop", "1/2", "Read the tests")
			inState(r, pi.Pane, session.Working)
			reviewed.Open()
			side.Wait("Review 2/2 → Report 0/1", "Write it up")
			t.Log("in its second phase:\n" + side.Screen())
			if rows, runs := len(sessions(r)), len(groups(r)); rows != 1 || runs != 1 {
				t.Fatalf("%d sessions and %d groups, want one of each", rows, runs)
			}
			reported.Open()
			side.Wait("✓ ▸ audit the shop", "3/3")
			inState(r, pi.Pane, session.Done)

			group := groups(r)[0]
			if want := 3 * (script.InputTokens + script.OutputTokens); group.Usage.Tokens != want {
				t.Errorf("the group spent %d tokens, want %d", group.Usage.Tokens, want)
			}
			shown := r.Run("muster", "show", group.ID)
			t.Log("its detail:\n" + shown)
			if !strings.Contains(shown, "nothing severe") {
				t.Error("the detail lacks the script's result")
			}
		})
	}
}

func TestPiWorkflowIsResumedAsTheSameGroup(t *testing.T) {
	r := New(t, Pi)
	r.Run("muster", "install", "pi")
	reported := script.NewGate()
	r.Model.On("look at the", script.Say("It is sound."))
	r.Model.On("write the findings", reported.Hold(script.Say("All is sound.")))
	r.Model.On("audit the shop", script.PiWorkflow(piReviewScript, true), script.Say("Launched."))
	pi := r.Start(Pi)
	side := sidebar(r, pi.Pane)
	pi.Prompt("audit the shop")
	side.Wait("Review 2/2 → Report 0/1")
	first, thread := groups(r)[0], sessions(r)[0].Thread
	isThe := func(state session.State) func() bool {
		return func() bool {
			all := groups(r)
			return len(all) == 1 && all[0].ID == first.ID && all[0].Name == first.Name && all[0].State == state
		}
	}

	pi.Quit()
	r.Until("the run has stopped with its owner", isThe(session.Stopped))
	r.Start(Pi, "--session", thread)
	r.Until("the same group works again", isThe(session.Working))
	reported.Open()
	r.Until("the same group is done", isThe(session.Done))
}
