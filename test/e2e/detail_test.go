//go:build e2e

package e2e

import (
	"testing"

	"muster/test/e2e/script"
)

const auditScript = `export const meta = {
  name: 'audit',
  description: 'Plan, audit in parallel, then report',
  phases: [{ title: 'Plan' }, { title: 'Audit' }, { title: 'Report' }],
}
phase('Plan')
await agent('list the areas', { label: 'planner' })
phase('Audit')
await parallel([
  () => agent('inspect the cart', { label: 'cart' }),
  () => agent('inspect the fraud rules', { label: 'fraud' }),
])
log('fraud is left out')
phase('Report')
return await agent('write it up', { label: 'report' })`

func TestKeysAloneTellWhatAWorkflowDid(t *testing.T) {
	r := New(t, Claude)
	r.Run("muster", "install", "claude")
	r.Model.On("audit the shop", script.Tool("Workflow", script.Args{"script": auditScript}), script.Say("Launched."))
	r.Model.On("list the areas", script.Say("Two areas."))
	r.Model.On("inspect the cart", script.Say("Fine."))
	r.Model.On("inspect the fraud rules", script.Shell("echo reading the rules"), script.FailSaying(400, longRefusal))
	r.Model.On("write it up", script.Say("The cart is **sound**."))
	claude := r.Start(Claude)
	claude.Prompt("audit the shop")
	side := sidebar(r, claude.Pane)
	side.Wait("▸ audit", "3/4")

	side.Keys("G", "i")
	side.Wait("Failed", "✗ fraud", "Timeline", "✓ planner ━", "✓ cart", "✓ report", "Result", "The cart is sound.", "fraud is left out")
	t.Log("the group:\n" + side.Screen())

	side.Keys("Tab", "Enter")
	side.Wait("Prompt", "inspect the fraud rules", "Bash echo reading the rules", longRefusal)
	t.Log("the agent:\n" + side.Screen())

	side.Keys("Escape")
	side.Wait("Timeline")
}

// longRefusal is longer than any preview.
const longRefusal = "The output was blocked by a content filter. This can happen when a reply repeats a long stretch of a " +
	"document, and trying again with the same prompt is unlikely to help. Shorten the quotation, or ask for a summary in its " +
	"place, and quote request 7f3a when you write to support."
