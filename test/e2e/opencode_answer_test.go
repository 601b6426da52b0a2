//go:build e2e

package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/proc"
	"muster/internal/session"
	"muster/test/e2e/script"
)

// opencodeDesk is a real opencode with muster installed, and a sidebar beside it.
type opencodeDesk struct {
	answerDesk
	line     Agent
	opencode *TUI
}

func onBothLines(t *testing.T, scenario func(d opencodeDesk)) {
	for _, line := range []Agent{Opencode1, Opencode2} {
		t.Run(string(line), func(t *testing.T) {
			r := New(t, line)
			r.Configure(line, `{"permission":{"edit":"ask"}}`)
			r.Run("muster", "install", "opencode")
			opencode := r.Start(line)
			scenario(opencodeDesk{answerDesk{r, sidebar(r, opencode.Pane)}, line, opencode})
		})
	}
}

// askToMake has the lead ask for a command that makes a file. The pieces that opencode's rules match are not the whole of it.
func (d opencodeDesk) askToMake(file string) *script.Script {
	d.T.Helper()
	turn := d.Model.On("please make "+file, script.Ask("(touch "+file+")"), script.Say("Over with "+file+"."))
	d.opencode.Prompt("please make " + file)
	d.opencode.WaitAsking()
	return turn
}

func (d opencodeDesk) comesToRest(state session.State) {
	d.T.Helper()
	inState(d.Rig, d.opencode.Pane, state)
	d.nothingWaits()
	d.formCloses()
}

func TestOpencodePermissionsAreAnswered(t *testing.T) {
	onBothLines(t, func(d opencodeDesk) {
		d.askToMake("allowed")
		d.open("(touch allowed) && " + script.ApprovalMark)
		d.T.Log("a command:\n" + d.side.Screen())
		d.press("y")
		d.made("allowed")
		d.comesToRest(session.Done)

		// That it asks again shows that nothing was remembered.
		d.askToMake("denied")
		d.open("touch denied")
		d.press("n")
		d.comesToRest(session.Idle)
		d.notMade("denied")

		turn := d.askToMake("reasoned")
		d.open("touch reasoned")
		d.write("use mktemp für $HOME")
		d.modelHears(turn, "use mktemp für $HOME")
		d.comesToRest(session.Done)
		d.notMade("reasoned")

		d.Model.On("rename it", script.Write(d.Path("README.md"), "# bazaar\n"))
		d.opencode.Prompt("rename it")
		d.open("README.md", "-# shop", "+# bazaar")
		d.T.Log("an edit:\n" + d.side.Screen())
		d.press("y")
		d.Until("the edit is made", func() bool { return d.ReadFile("README.md") == "# bazaar\n" })
		d.comesToRest(session.Done)

		d.side.Keys("i")
		d.side.Wait("Answered", "deny: use mktemp")
		if report := d.Run("muster", "doctor"); strings.Contains(report, "fix:") || !strings.Contains(report, "can be answered") {
			d.T.Error(report)
		}
	})
}

func opencodeQuestion(text string, several bool, labels ...string) script.Args {
	var options []script.Args
	for _, label := range labels {
		options = append(options, script.Args{"label": label, "description": "Go with " + label})
	}
	return script.Args{"question": text, "header": "Choice", "multiple": several, "options": options}
}

func TestOpencodeQuestionsAreAnswered(t *testing.T) {
	onBothLines(t, func(d opencodeDesk) {
		ask := script.Tool("question", script.Args{"questions": []script.Args{
			opencodeQuestion("Which colour?", false, "Red", "Blue"),
			opencodeQuestion("Which checks?", true, "Lint", "Unit", "Fuzz"),
			opencodeQuestion("Which name?", false, "Shop", "Store"),
		}})
		turn := d.Model.On("ask me three things", ask)
		d.opencode.Prompt("ask me three things")
		d.open("Which colour?", "Go with Blue")
		d.press("2")
		d.side.Wait("Which checks?")
		d.press("1", "3", "Enter")
		d.side.Wait("Which name?")
		d.write("Bazaar für alle")
		d.modelHears(turn, `"Which colour?"="Blue"`, `"Which checks?"="Lint, Fuzz"`, `"Which name?"="Bazaar für alle"`)
		d.comesToRest(session.Done)

		d.Model.On("ask me again", ask)
		d.opencode.Prompt("ask me again")
		d.open("Which colour?")
		d.press("n")
		d.comesToRest(session.Idle)
	})
}

func TestOpencodeSubagentIsAnswered(t *testing.T) {
	onBothLines(t, func(d opencodeDesk) {
		spawn := script.Tool("task", script.Args{"description": "Tidy up", "prompt": "sweep the floor", "subagent_type": "general"})
		if d.line == Opencode2 {
			spawn = script.Tool("subagent", script.Args{"description": "Tidy up", "prompt": "sweep the floor", "agent": "general"})
		}
		d.Model.On("get some help", spawn)
		d.Model.On("sweep the floor", script.Ask("touch swept"))
		d.opencode.Prompt("get some help")
		d.side.Wait("needs you", "Tidy up")
		d.side.Keys("G")
		d.open("Tidy up", "touch swept && "+script.ApprovalMark)
		d.T.Log("a subagent's command:\n" + d.side.Screen())
		d.press("y")
		d.made("swept")
		d.comesToRest(session.Done)
	})
}

func TestOpencodeApprovesNothingByAccident(t *testing.T) {
	onBothLines(t, func(d opencodeDesk) {
		stillAsks := func(file string) {
			d.T.Helper()
			time.Sleep(longestSilence)
			d.notMade(file)
			d.opencode.WaitAsking()
		}

		// The pane answers first.
		d.askToMake("late")
		d.open("touch late")
		d.opencode.Deny()
		d.side.WaitGone("touch late) &&")
		d.press("y")
		d.comesToRest(session.Idle)
		d.notMade("late")

		// The dashboard is killed, and then the process that waits.
		d.askToMake("kept")
		d.open("touch kept")
		dashboard, err := strconv.Atoi(d.side.Format("#{pane_pid}"))
		d.Check(err)
		d.Check(syscall.Kill(dashboard, syscall.SIGKILL))
		stillAsks("kept")
		d.Check(syscall.Kill(d.hooksWait(1)[0], syscall.SIGKILL))
		stillAsks("kept")
		d.side = sidebar(d.Rig, d.opencode.Pane)
		d.open("touch kept", "not waiting for this request")
		d.T.Log("with nothing waiting:\n" + d.side.Screen())
		d.opencode.Approve()
		d.made("kept")
		d.comesToRest(session.Done)

		// opencode is killed. 2.x's service lives on, with the request open.
		d.askToMake("orphaned")
		d.open("touch orphaned")
		waiter, _ := proc.Lookup(d.hooksWait(1)[0])
		d.Check(syscall.Kill(waiter.Parent, syscall.SIGKILL))
		d.nothingWaits()
		d.press("y")
		time.Sleep(longestSilence)
		d.notMade("orphaned")
	})
}

func TestOpencodeThreadLeftWorkingIsAnsweredOnItsOwnRow(t *testing.T) {
	onBothLines(t, func(d opencodeDesk) {
		thinking := script.NewGate()
		d.Model.On("take your time", thinking.Hold(script.Ask("touch behind")))
		d.opencode.Prompt("take your time")
		inState(d.Rig, d.opencode.Pane, session.Working)
		d.opencode.Prompt("/new")
		d.opencode.WaitGone("take your time")
		d.askToMake("in-front")
		thinking.Open()
		d.hooksWait(2)
		d.side.Wait("Allow: touch behind")

		d.side.Keys("G")
		d.open("touch behind")
		d.press("y")
		d.made("behind")
		d.notMade("in-front")
		d.opencode.Approve()
		d.made("in-front")
		d.nothingWaits()
	})
}

func TestOpencodeServedThreadIsAnswered(t *testing.T) {
	r := New(t, Opencode1)
	r.Run("muster", "install", "opencode")
	// The rig's network is its own, so any port is free.
	r.Window("env", "opencode", "serve", "--port", "4711").Wait("listening")
	terminal := r.Start(Opencode1, "attach", "http://127.0.0.1:4711")
	d := opencodeDesk{answerDesk{r, sidebar(r, terminal.Pane)}, Opencode1, terminal}
	d.askToMake("served")
	d.open("touch served")
	d.press("y")
	d.made("served")
	d.comesToRest(session.Done)
}
