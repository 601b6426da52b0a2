//go:build e2e

package e2e

import (
	"testing"

	"muster/test/e2e/script"
)

const reviewScript = `export const meta = {
  name: 'review-changes',
  description: 'Plan, review in parallel, then synthesize',
  phases: [{ title: 'Plan' }, { title: 'Review' }, { title: 'Synthesis' }],
}
phase('Plan')
await agent('draft the plan', { label: 'planner' })
phase('Review')
await parallel([
  () => agent('quick look', { label: 'security' }),
  () => agent('quick look', { label: 'speed' }),
  () => agent('slow look', { label: 'style' }),
])
phase('Synthesis')
return await agent('sum it up', { label: 'summary' })`

// startReview has a real Claude run a workflow that stays in its second phase until the gate opens.
func startReview(r *Rig) (*TUI, *script.Gate) {
	gate := script.NewGate()
	r.Model.On("review the shop", script.Tool("Workflow", script.Args{"script": reviewScript}), script.Say("Launched."))
	r.Model.On("draft the plan", script.Say("Three areas."))
	r.Model.On("quick look", script.Say("Fine."))
	r.Model.On("slow look", script.Shell("echo reading"), gate.Hold(script.Say("Two names.")))
	r.Model.On("sum it up", script.Say("Ready."))
	claude := r.Start(Claude)
	claude.Prompt("review the shop")
	return claude, gate
}

// sidebar opens the dashboard in a 40-column pane beside another.
func sidebar(r *Rig, beside *Pane) *Pane {
	side := r.Pane(r.Tmux("split-window", "-h", "-l", "40", "-t", beside.ID, "-P", "-F", "#{pane_id}", "env", "muster"))
	side.Wait("muster")
	return side
}

func TestClaudeWorkflow(t *testing.T) {
	r := New(t, Claude)
	r.Run("muster", "install", "claude")
	claude, gate := startReview(r)
	side := sidebar(r, claude.Pane)
	side.Wait("shop", "main", "● claude", "● ▾ review-changes 3/4", "Plan 1/1 → Review 2/3 → Synthesis",
		"✓ planner", "✓ security", "✓ speed", "● style", "Bash echo reading")
	t.Log("mid-run:\n" + side.Screen())

	gate.Open()
	side.Wait("✓ claude", "✓ ▸ review-changes 5/5")
	side.WaitGone("planner")
	t.Log("finished:\n" + side.Screen())

	side.Keys("j", "Space")
	side.Wait("✓ ▾ review-changes", "✓ summary")

	r.Tmux("select-window", "-t", Session+":0")
	side.Keys("Enter")
	r.Until("Claude's pane is in front", func() bool { return r.Terminal.Pane() == claude.ID })

	side.Keys("d")
	side.WaitGone("5/5")
	claude.Quit()
	side.Wait("No agents yet")
	if r.Exists("~/.local/state/muster/hook.log") {
		t.Error("hook faults:\n" + r.ReadFile("~/.local/state/muster/hook.log"))
	}
}
