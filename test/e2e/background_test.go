//go:build e2e

package e2e

import (
	"testing"
	"time"

	"muster/internal/board"
	"muster/test/e2e/script"
)

// The daemon and its jobs keep the rig's HOME, so they end with the rig's other processes.
func TestClaudeGoesToTheBackgroundMidWorkflow(t *testing.T) {
	r := New(t, Claude)
	r.Configure(Claude, `{"permissions":{"allow":["Workflow","Bash","mcp__muster"]}}`)
	r.Run("muster", "install")
	r.Run("muster", "install", "mcp")
	r.Model.On("small errand", script.Say("Ran it."))
	r.Model.On("send one out", member("small errand", "before", "claude", 0, "Errands"), script.Say("Sent the first."))
	r.Model.On("send another out", member("small errand", "after", "claude", 0, "Errands"), script.Say("Sent the second."))
	claude, gate := startReview(r)
	side := sidebar(r, claude.Pane)
	side.Wait("review-changes 3/4", "Bash echo reading")
	claude.Prompt("send one out")
	claude.Wait("Sent the first.")
	side.Wait("✓ ▸ Billing export")
	viewer := sessions(r)[0].PID

	oneJobRow := func(pane string, members int) func() bool {
		return func() bool {
			rows := sessions(r)
			if len(rows) != 1 || rows[0].PID == viewer || rows[0].Pane != pane || len(rows[0].Groups) != 2 {
				return false
			}
			run, delegated := rows[0].Groups[0], rows[0].Groups[1]
			return run.Name == "review-changes" && delegated.Source == board.SourceDelegated && len(delegated.Agents) == members
		}
	}
	resume := script.Args{"script": reviewScript, "resumeFromRunId": groups(r)[0].RunID}
	r.Model.On("take it up again", script.Tool("Workflow", resume), script.Say("Resumed."))
	claude.Keys("Left")
	claude.Wait("Background this session?")
	time.Sleep(keyPause) // A dialog ignores keys at first.
	claude.Keys("Enter")
	r.Until("the job is the one row, with both groups and the viewer's pane", oneJobRow(claude.ID, 1))

	attached := r.Window()
	attached.Type("claude attach " + sessions(r)[0].Thread[:8])
	attached.Keys("Enter")
	r.Until("the row has the attached pane", oneJobRow(attached.ID, 1))

	attached.Wait("resumeFromRunId")
	job := &TUI{attached, claudeDriver()}
	job.Prompt("take it up again")
	job.Wait("Resumed.")
	side.Wait("● ▾ review-changes")
	job.Prompt("send another out")
	r.Until("the job adds to the group from before", oneJobRow(attached.ID, 2))
	gate.Open()
	side.Wait("✓ ▸ review-changes 5/5")
}
