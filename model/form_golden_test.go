package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/exp/golden"

	"muster/internal/board"
	"muster/internal/session"
)

// TestForms compares with testdata/TestForms at the top of the module. -update rewrites them.
func TestForms(t *testing.T) {
	t.Chdir("..")
	request := func(tool, text string) board.Ask {
		return board.Ask{Key: "k", OpenRequest: board.OpenRequest{State: session.Blocked, Tool: tool, Text: text}}
	}
	shell := request("Bash", "rm -rf build/ dist/ && go test ./internal/refund/... -run 'TestJPY'\n\ndescription: Rebuild and test")
	shell.Agent = "audit/fraud"
	edit := request("Edit", "internal/refund/round.go\n- \treturn math.Round(amount)\n+ \treturn roundHalfEven(amount, currency.Digits())")
	plan := request("ExitPlanMode", "")
	plan.Plan = "# Move the cart\n\n**Why:** `cart` is slow.\n\n| Table | Rows |\n|---|---|\n| items | 9M |\n\n" +
		strings.Repeat("- Copy one more table, and check its rows.\n", 20)
	checks := choice("Which checks should run before a merge?", true, "vet", "lint", "race")
	checks.Header, checks.Options[2].Description = "Checks", "Slow, and needs cgo"
	cannot := request("Bash", "touch helped")
	cannot.Why = "This subagent's prompt can only be answered in its pane."
	for name, c := range map[string]struct {
		ask  board.Ask
		keys string
	}{
		"command": {shell, ""}, "reason": {shell, "tKeep dist, the release is in it"}, "edit": {edit, ""}, "plan": {plan, ""},
		"question": {questions("k", checks, choice("When?", false, "Now")), "13"}, "cannot": {cannot, ""},
	} {
		for _, width := range []int{24, 40, 120} {
			t.Run(fmt.Sprint(name, "-", width), func(t *testing.T) {
				var frame string
				atDesk(t, width, 20, func(d *desk) {
					d.set("one", c.ask, command("later"))
					d.keys("a")
					d.calmly(c.keys)
					frame = *d.frame.Load()
				})
				golden.RequireEqual(t, frame+"\n")
			})
		}
	}
}
