//go:build e2e

package e2e

import (
	"testing"

	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/test/e2e/script"
)

func TestAGroupOfAllFiveAgents(t *testing.T) {
	agents := []Agent{Claude, Codex, Opencode1, Pi, Gemini}
	r := delegationRig(t, agents...)
	work := script.NewGate()
	var steps []script.Step
	for _, agent := range agents {
		name := providerOf(agent)
		r.Model.On("review as "+name, work.Hold(script.Say("Passed by "+name+".")))
		steps = append(steps, member("review as "+name, "by-"+name, name, 0, "Review"))
	}
	r.Model.On("ask everyone", append(steps, script.Say("Asked."))...)
	parent := r.Start(Claude)
	side := sidebar(r, parent.Pane)
	parent.Prompt("ask everyone")
	side.Wait("Billing export 0/5", "● by-claude", "● by-codex", "● by-opencode", "● by-pi", "by-gemini")
	t.Log("\n" + side.Screen())

	work.Open()
	side.Wait("Billing export 5/5")
	rows := sessions(r)
	if len(rows) != 1 || len(rows[0].Groups) != 1 {
		t.Fatalf("sessions: %s", r.Run("muster", "status", "--json"))
	}
	group := decode[delegate.GroupReport](r, r.Run("muster", "workflow", "status", "--thread", rows[0].Thread, "--json", "export"))
	if group.Status != ledger.GroupCompleted || len(group.Agents) != len(agents) {
		t.Fatalf("%+v", group)
	}
	for i, agent := range agents {
		if got := group.Agents[i]; string(got.Provider) != providerOf(agent) || got.Result != "Passed by "+providerOf(agent)+"." {
			t.Errorf("the child on %s: %+v", agent, got)
		}
	}
}
