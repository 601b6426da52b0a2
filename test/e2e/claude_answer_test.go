//go:build e2e

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"muster/test/e2e/script"
)

func TestClaudeCommandsAreAnswered(t *testing.T) {
	d := newClaudeDesk(t)
	settings := d.ReadFile("~/.claude/settings.json")

	d.askToTouch("allowed")
	d.open("touch allowed && " + script.ApprovalMark)
	t.Log("a command:\n" + d.side.Screen())
	d.press("y")
	d.made("allowed")
	d.turnEnds()
	d.nothingWaits()
	t.Log("after the answer:\n" + d.side.Screen())
	d.formCloses()

	d.askToTouch("denied")
	d.open("touch denied")
	d.press("n")
	d.claude.Wait("Over with denied.")
	d.notMade("denied")
	d.formCloses()

	turn := d.askToTouch("reasoned")
	d.open("touch reasoned")
	d.write(`use "mktemp" $HOME`)
	d.modelHears(turn, `use "mktemp" $HOME`)
	d.notMade("reasoned")
	d.turnEnds()
	d.formCloses()

	d.side.Keys("i")
	d.side.Wait("Answered", "touch allowed", "touch denied", "touch reasoned")
	t.Log("the detail page:\n" + d.side.Screen())
	d.nothingWaits()
	if d.ReadFile("~/.claude/settings.json") != settings || d.Exists(".claude/settings.local.json") {
		t.Error("a permission was remembered")
	}
}

func TestClaudeEditIsAnsweredInThePopup(t *testing.T) {
	r := New(t, Claude)
	r.Configure(Claude, `{"permissions":{"allow":[]}}`)
	r.Run("muster", "install", "claude")
	r.Run("muster", "install", "tmux")
	r.Tmux("source-file", r.Path("~/.tmux.conf"))
	d := openClaudeDesk(r)
	file := r.Path("README.md")
	r.Model.On("rename it",
		script.Tool("Read", script.Args{"file_path": file}),
		script.Tool("Edit", script.Args{"file_path": file, "old_string": "# shop", "new_string": "# bazaar"}))
	d.claude.Prompt("rename it")
	d.claude.WaitAsking()
	d.side.Wait("needs you")

	r.Terminal.Keys("C-b", "A")
	r.Terminal.Screen("runs in")
	r.Terminal.Keys("a")
	t.Log("an edit:\n" + r.Terminal.Screen("README.md", "- # shop", "+ # bazaar", "y allow once"))
	d.press()
	r.Terminal.Keys("y")
	r.Until("the edit is made", func() bool { return r.ReadFile("README.md") == "# bazaar\n" })
	d.nothingWaits()
}

func claudeQuestion(text string, several bool, labels ...string) script.Args {
	var options []script.Args
	for _, label := range labels {
		options = append(options, script.Args{"label": label, "description": "Go with " + label})
	}
	return script.Args{"question": text, "header": "Choice", "multiSelect": several, "options": options}
}

func (d claudeDesk) askQuestions(prompt string, questions ...script.Args) *script.Script {
	turn := d.Model.On(prompt, script.Tool("AskUserQuestion", script.Args{"questions": questions}))
	d.claude.Prompt(prompt)
	d.claude.Wait("enter to select")
	return turn
}

func TestClaudeQuestionsAreAnswered(t *testing.T) {
	d := newClaudeDesk(t)

	turn := d.askQuestions("ask me one thing", claudeQuestion("Which database?", false, "Postgres", "SQLite"))
	d.open("Which database?", "Postgres", "Go with SQLite")
	t.Log("a question:\n" + d.side.Screen())
	d.press("2")
	d.modelHears(turn, `"Which database?"="SQLite"`)
	d.turnEnds()
	d.formCloses()

	// Claude finds an answer by its question's exact text, which the screen does not show as it is.
	const odd = "Which  name,\nin <two> lines?"
	turn = d.askQuestions("ask me three things",
		claudeQuestion("Which colour?", false, "Red", "Blue"),
		claudeQuestion("Which checks?", true, "Lint", "Unit", "Fuzz"),
		claudeQuestion(odd, false, "Shop", "Store"))
	d.open("Which colour?")
	d.press("1")
	d.side.Wait("Which checks?")
	d.press("1", "3")
	t.Log("several choices:\n" + d.side.Screen())
	d.side.Keys("Enter")
	d.side.Wait(odd)
	d.write("Bazaar für alle")
	d.modelHears(turn, `"Which colour?"="Red"`, `"Which checks?"="Lint, Fuzz"`, `lines?"="Bazaar für alle"`)
	d.turnEnds()
	d.nothingWaits()
}

// Left alone, Claude goes back to the mode that it was in before it planned.
func TestClaudePlanGoesOnInTheDefaultMode(t *testing.T) {
	for _, before := range []string{"plan", "acceptEdits"} {
		t.Run(before, func(t *testing.T) {
			r := New(t, Claude)
			r.Configure(Claude, `{"permissions":{"allow":[]}}`)
			r.Run("muster", "install", "claude")
			d := openClaudeDesk(r, "--permission-mode", before)
			if before != "plan" {
				d.claude.Keys("BTab")
			}
			d.claude.Wait("plan mode on")

			again := script.NewGate()
			propose := script.Tool("ExitPlanMode", nil)
			turn := r.Model.On("plan the move", writePlan("# Move the cart\n\nFirst copy it.\n"),
				propose, again.Hold(propose), script.Write(r.Path("moved"), "yes"))
			d.claude.Prompt("plan the move")
			d.open("Move the cart", "First copy it.")
			t.Log("a plan:\n" + d.side.Screen())
			d.write("think again")
			r.Until("the plan is sent back", func() bool { return len(turn.Results()) == 2 })
			if refusal := turn.Results()[1]; !strings.Contains(refusal, "think again") {
				t.Errorf("the model was told: %s", refusal)
			}

			d.formCloses()
			d.side.WaitGone("needs you")
			again.Open()
			d.open("First copy it.")
			d.press("y")
			r.Until("the plan is approved", func() bool { return len(turn.Results()) == 3 })
			if approval := turn.Results()[2]; !strings.Contains(approval, "approved") || strings.Contains(approval, "edited by user") {
				t.Errorf("the model was told: %s", approval)
			}
			d.claude.Wait("Do you want to create moved")
			d.notMade("moved")
			d.claude.Approve()
			d.made("moved")
			d.turnEnds()
			if d.claude.Shows("plan mode on") || d.claude.Shows("accept edits on") {
				r.Fatalf("Claude is not in its default mode")
			}
			d.nothingWaits()
		})
	}
}

// writePlan writes to the file that Claude names to the model.
func writePlan(text string) script.Step {
	path := regexp.MustCompile(`/[\w/.-]+/plans/[\w-]+\.md`)
	return script.Chosen(func(req script.Request) script.Step { return script.Write(path.FindString(req.Body), text) })
}

func TestClaudeBackgroundJobIsAnswered(t *testing.T) {
	d := newClaudeDesk(t)
	d.Model.On("say hello", script.Say("Hello there."))
	d.claude.Prompt("say hello")
	d.turnEnds()
	viewer := sessions(d.Rig)[0].PID
	d.claude.Keys("Left")
	d.Until("the job is the one row", func() bool {
		rows := sessions(d.Rig)
		return len(rows) == 1 && rows[0].PID != viewer
	})
	attached := d.Window()
	attached.Type("claude attach " + sessions(d.Rig)[0].Thread[:8])
	attached.Keys("Enter")
	attached.Wait("Hello there.")
	d.claude = &TUI{attached, claudeDriver()}

	d.askToTouch("behind")
	d.open("touch behind")
	d.press("y")
	d.made("behind")
	d.nothingWaits()
}
