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

// codexDesk is a real Codex with muster installed, and a sidebar beside it.
type codexDesk struct {
	*Rig
	codex *TUI
	side  *Pane
}

func openCodexDesk(r *Rig, args ...string) codexDesk {
	r.Run("muster", "install", "codex")
	codex := r.Start(Codex, args...)
	return codexDesk{r, codex, sidebar(r, codex.Pane)}
}

// ask has the model take a step, and opens the request in the sidebar once that shows the texts.
func (d codexDesk) ask(prompt string, step script.Step, texts ...string) *script.Script {
	d.T.Helper()
	turn := d.Model.On(prompt, step, script.Say("Over with "+prompt+"."))
	d.codex.Prompt(prompt)
	d.open(texts...)
	return turn
}

func (d codexDesk) open(texts ...string) {
	d.T.Helper()
	d.side.Wait("needs you")
	d.side.Keys("a")
	d.side.Wait(append(texts, "esc")...)
	d.T.Log("\n" + d.side.Screen())
}

// press waits out the guard against stray keys, which no event ends.
func (d codexDesk) press(keys ...string) {
	d.T.Helper()
	time.Sleep(2 * keyPause)
	d.side.Keys(keys...)
}

// finish waits for the turn's end in both panes, and returns what the model was told of its step.
func (d codexDesk) finish(turn *script.Script) string {
	d.T.Helper()
	d.Until("the model hears of its call", func() bool { return len(turn.Results()) > 0 })
	inState(d.Rig, d.codex.Pane, session.Done)
	d.codex.WaitGone(d.codex.driver.asking)
	d.side.Keys("Escape")
	d.side.Wait("shop", "main")
	d.side.WaitGone("needs you")
	return turn.Results()[0]
}

func (d codexDesk) made(file string, want bool) {
	d.T.Helper()
	if d.Exists(file) != want {
		d.Fatalf("%s exists: %v, want %v", file, !want, want)
	}
}

func TestCodexCommandsAndEditsAreAnswered(t *testing.T) {
	d := openCodexDesk(New(t, Codex))

	turn := d.ask("the first", script.Ask("touch 'allowed file'"), "touch 'allowed file'", "The script asks.")
	d.press("y")
	d.finish(turn)
	d.made("allowed file", true)

	turn = d.ask("the second", script.Ask("touch denied"), "touch denied")
	d.press("n")
	d.finish(turn)
	d.made("denied", false)

	turn = d.ask("the third", script.Write(d.Home+"/notes", "one\ntwo"), "add", "/notes", "+ one", "+ two")
	d.press("y")
	d.finish(turn)
	d.made("~/notes", true)

	patch := "*** Begin Patch\n*** Update File: " + d.Home + "/notes\n@@\n one\n-two\n+three\n*** End Patch"
	turn = d.ask("the fourth", script.Code("text(await tools.apply_patch("+strconv.Quote(patch)+"))"), "update", "- two", "+ three")
	d.press("n")
	d.finish(turn)
	if got := d.ReadFile("~/notes"); got != "one\ntwo\n" {
		t.Errorf("a denied edit left %q", got)
	}

	turn = d.ask("the fifth", script.Ask("touch late"), "touch late")
	d.codex.Approve()
	d.side.WaitGone("touch late")
	d.finish(turn)
	d.made("late", true)
}

// Codex holds a dialog back while the user types, and its title says meanwhile that it works.
func TestCodexDialogThatOpensLateStillBlocks(t *testing.T) {
	d := openCodexDesk(New(t, Codex))
	turn := d.Model.On("touch it", script.Shell("sleep 1"), script.Ask("touch late"), script.Say("Touched."))
	d.codex.Prompt("touch it")
	for range 20 {
		d.codex.Keys("x")
		time.Sleep(200 * time.Millisecond)
	}
	d.codex.Wait(d.codex.driver.asking)
	inState(d.Rig, d.codex.Pane, session.Blocked)
	d.codex.Approve()
	d.finish(turn)
	d.made("late", true)
}

func TestCodexQuestionsAreAnswered(t *testing.T) {
	d := openCodexDesk(New(t, Codex))
	question := func(id, text, first, second string) script.Args {
		options := []script.Args{{"label": first, "description": "The one."}, {"label": second, "description": "The other."}}
		return script.Args{"id": id, "header": id, "question": text, "options": options}
	}
	questions := script.Tool("request_user_input", script.Args{"questions": []script.Args{
		question("colour", "Which colour?", "Red", "Blue"), question("size", "Which size?", "Small", "Large"),
	}})
	d.codex.Prompt("/plan")
	d.codex.Wait("Plan mode")

	turn := d.ask("paint it", questions, "Which colour?", "Red", "Blue")
	d.press("2")
	d.side.Wait("Which size?")
	d.press("t")
	d.side.Type("a bit of both")
	d.side.Wait("a bit of both")
	d.side.Keys("Enter")
	heard := d.finish(turn)
	for _, want := range []string{`"colour":{"answers":["Blue"]}`, `"size":{"answers":["a bit of both"]}`} {
		if !strings.Contains(heard, want) {
			t.Errorf("the model was not told %s, but %s", want, heard)
		}
	}
}

func TestCodexSubagentIsAnswered(t *testing.T) {
	d := openCodexDesk(New(t, Codex))
	child := d.Model.On("tidy the shelf", script.Ask("touch shelf; until [ -e enough ]; do sleep 0.1; done"), script.Say("Tidied."))
	spawn := script.Tool("collaboration.spawn_agent", script.Args{"task_name": "tidier", "message": "tidy the shelf", "fork_turns": "none"})
	d.ask("get help", spawn, "tidier", "touch shelf")
	d.press("y")
	// Codex leaves its dialog and its title as they were, and fires no hook while the command runs.
	inState(d.Rig, d.codex.Pane, session.Working)
	d.side.WaitGone("needs you")
	d.WriteFile("enough", "")
	d.Until("the subagent goes on", func() bool { return len(child.Results()) > 0 })
	d.made("shelf", true)
	inState(d.Rig, d.codex.Pane, session.Done)
}

func TestCodexCallToAServerIsAnswered(t *testing.T) {
	r := New(t, Codex)
	r.Run("codex", "mcp", "add", "helpers", "--", "muster", "mcp")
	d := openCodexDesk(r)
	call := script.MCP("helpers", "delegate_task", script.Args{"provider": "nobody", "task": "count the stock"})
	turn := d.ask("the first", call, "helpers", "count the stock")
	d.press("n")
	if heard := d.finish(turn); !strings.Contains(heard, "rejected") {
		t.Errorf("after a denial: %s", heard)
	}
	turn = d.ask("the second", call, "helpers", "count the stock")
	d.press("y")
	if heard := d.finish(turn); !strings.Contains(heard, "nobody") {
		t.Errorf("the server was not called: %s", heard)
	}
}

func TestCodexWithoutItsDaemonSaysWhy(t *testing.T) {
	d := openCodexDesk(New(t, Codex), "--no-daemon")
	turn := d.ask("make it", script.Ask("touch made"), "touch made", "--no-daemon")
	d.press("y", "Enter")
	d.Until("the agent's pane is in front", func() bool { return d.Pane(Session).ID == d.codex.ID })
	d.codex.WaitAsking()
	d.made("made", false)
	d.codex.Approve()
	d.Until("the model hears of its call", func() bool { return len(turn.Results()) > 0 })
	d.made("made", true)
}

func TestKillsApproveNothingInCodex(t *testing.T) {
	d := openCodexDesk(New(t, Codex))
	running := func(name string) (pids []int) {
		for _, pid := range d.processes() {
			if args := proc.Args(pid); len(args) > 0 && strings.HasSuffix(args[0], name) {
				pids = append(pids, pid)
			}
		}
		return pids
	}
	kill := func(pids []int) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // One may end with another.
		}
	}
	turn := d.ask("make it", script.Ask("touch made"), "touch made")
	undecided := func() {
		t.Helper()
		time.Sleep(2 * time.Second) // Only time shows that nothing happens.
		d.made("made", false)
		if heard := turn.Results(); len(heard) > 0 {
			t.Fatalf("the request was decided: %s", heard)
		}
	}

	kill(running("muster"))
	undecided()
	d.codex.WaitAsking()
	if left := running("muster"); len(left) > 0 {
		t.Errorf("still running: %v", left)
	}

	d.side = sidebar(d.Rig, d.codex.Pane)
	d.open("touch made")
	time.Sleep(2 * keyPause)
	kill(running("codex"))
	d.side.Keys("y")
	undecided()
	d.side.WaitGone("needs you")
	if left := running("muster"); len(left) != 1 {
		t.Errorf("more than the dashboard runs: %v", left)
	}
}
