//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/delegate"
	"muster/internal/session"
	"muster/test/e2e/script"
)

// piGate is a user's extension that asks before a marked command.
const piGate = `export default (pi) => pi.on("tool_call", async (event, ctx) => {
  if (!event.input.command?.includes("` + script.ApprovalMark + `")) return
  if (!(await ctx.ui.confirm("Allow this command?", event.input.command))) return { block: true, reason: "Denied" }
})
`

func TestPiGoesThroughEveryState(t *testing.T) {
	r := New(t, Pi)
	r.WriteFile(piHome+"extensions/gate.js", piGate)
	t.Log(r.Run("muster", "install"))
	r.Model.On("ask first", script.Ask("while [ ! -e go-on ]; do sleep 0.1; done"), script.Say("Allowed."))
	r.Model.On("think long", script.NewGate().Hold(script.Say("Never.")))
	r.Model.On("break down", script.Fail(400))
	pi := r.Start(Pi)
	side := sidebar(r, pi.Pane)
	inState(r, pi.Pane, session.Idle)

	pi.Prompt("ask first")
	inState(r, pi.Pane, session.Blocked)
	side.Wait("◆ pi", "Allow: while")
	side.Keys("a")
	side.Wait("no way to answer")
	t.Log("\n" + side.Screen())
	side.Keys("Escape")
	pi.Approve()
	inState(r, pi.Pane, session.Working)
	r.WriteFile("go-on", "")
	inState(r, pi.Pane, session.Done)
	r.Until("both requests are counted", func() bool { return sessions(r)[0].Usage.Tokens == 2*(script.InputTokens+script.OutputTokens) })
	row := sessions(r)[0]
	if row.Preview != "Allowed." || row.Title != "ask first" || row.Model != piModel || row.Context.Window != 100000 {
		t.Error(r.Run("muster", "status", "--json"))
	}

	pi.Prompt("/reload")
	pi.Wait("Reloaded")
	pi.Prompt("think long")
	inState(r, pi.Pane, session.Working)
	pi.Keys("Escape")
	inState(r, pi.Pane, session.Idle)
	pi.Prompt("break down")
	inState(r, pi.Pane, session.Failed)
	side.Wait("✗ pi", "scripted failure")
	pi.Prompt("/new")
	inState(r, pi.Pane, session.Idle)
	if report := r.Run("muster", "doctor"); strings.Contains(report, "fix:") {
		t.Error(report)
	}

	// Quitting in mid-turn is no death.
	pi.Prompt("think long")
	inState(r, pi.Pane, session.Working)
	pi.Quit()
	r.Until("the row goes", func() bool { return len(sessions(r)) == 0 })
}

func TestPiSubagentsAreNoSessions(t *testing.T) {
	r := New(t, Pi)
	r.Run("muster", "install")
	pi := r.Start(Pi)
	for place, async := range map[string]bool{"foreground": false, "background": true} {
		gate := script.NewGate()
		task := script.Args{"agent": "delegate", "task": "look in the " + place, "async": async}
		r.Model.On("send to the "+place, script.Tool("subagent", task), script.Say("Sent."))
		child := r.Model.On("look in the "+place, gate.Hold(script.Say("Found it.")))
		onlyChildIs := func(state session.State) func() bool {
			return func() bool {
				rows := sessions(r)
				return len(rows) == 1 && rows[0].State == state && len(rows[0].Subagents) == 1 && rows[0].Subagents[0].State == state
			}
		}
		pi.Prompt("send to the " + place)
		r.Until("the child has begun", func() bool { return len(child.Requests()) > 0 })
		r.Until("one row works, with its child", onlyChildIs(session.Working))
		gate.Open()
		r.Until("one row is done, with its child", onlyChildIs(session.Done))
		if page := r.Run("muster", "show", sessions(r)[0].Subagents[0].ID); !strings.Contains(page, "look in the "+place) {
			t.Error(page)
		}
	}
}

func TestPiGoesOnWhateverBecomesOfMuster(t *testing.T) {
	programs := map[string]string{"hangs": "#!/bin/sh\nexec sleep 600\n", "is missing": "", "crashes": "#!/bin/sh\nkill -9 $$\n"}
	for name, program := range programs {
		t.Run(name, func(t *testing.T) {
			r := New(t, Pi)
			r.Run("muster", "install")
			binary := filepath.Join(r.Bin, "muster")
			r.Check(os.Remove(binary))
			if program != "" {
				r.Check(os.WriteFile(binary, []byte(program), 0o700))
			}
			turn := r.Model.On("go on", script.Shell("true"), script.Say("Went on."))
			pi := r.Start(Pi)
			pi.Prompt("go on")
			pi.Wait("Went on.")
			const hookTimeout = 5 * time.Second
			if requests := turn.Requests(); requests[1].At.Sub(requests[0].At) >= hookTimeout {
				t.Error("Pi waited for a hook")
			}
			if screen := pi.Screen(); strings.Contains(strings.ToLower(screen), "error") {
				t.Error(screen)
			}
			pi.Quit()
		})
	}
}

func TestPiDelegatesWithReadAccess(t *testing.T) {
	r := New(t, Pi, Claude)
	r.Run("muster", "install")
	r.Run("muster", "install", "mcp")
	r.Model.On("look it over", script.Say("Looked."))
	turn := r.Model.On("hand over",
		delegateTask(script.Args{"task": "look it over", "provider": "claude"}),
		delegateTask(script.Args{"task": "never", "provider": "claude", "access": "edit"}),
		script.Shell("muster delegate --provider claude 'look it over'"),
		script.Say("Handed over."))
	pi := r.Start(Pi)
	pi.Prompt("hand over")
	pi.Wait("Handed over.")
	if task := decode[delegate.TaskReport](r, turn.Results()[0]); task.Access != session.Read {
		t.Errorf("the task has %q access", task.Access)
	}
	if refusal := turn.Results()[1]; !strings.Contains(refusal, "could not learn") {
		t.Errorf("edit access is not refused: %s", refusal)
	}
	r.Until("both tasks are on Pi's row", func() bool {
		rows := sessions(r)
		return len(rows) == 1 && len(rows[0].Subagents) == 2
	})
}

// Pi exits as soon as it has answered, which must not lose the end of its turn.
func TestPiThatPrintsAndExitsHasNotDied(t *testing.T) {
	r := New(t, Pi)
	r.Run("muster", "install")
	gate := script.NewGate()
	r.Model.On("say it", gate.Hold(script.Say("Said.")))
	pane := r.Window()
	pane.Prompt("pi -p 'say it'")
	inState(r, pane, session.Working)
	gate.Open()
	r.Until("Pi exits", pane.atShell)
	for _, row := range sessions(r) {
		if row.State != session.Exited || row.Note != "" {
			t.Error(r.Run("muster", "status", "--json"))
		}
	}
}
