//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"muster/test/e2e/script"
)

// dialogDelay is the time from the model's call to Claude's dialog.
func (d claudeDesk) dialogDelay(file string, hooks int) time.Duration {
	gate := script.NewGate()
	turn := d.Model.On("please make "+file, gate.Hold(script.Ask("touch "+file)), script.Say("Over with "+file+"."))
	d.claude.Prompt("please make " + file)
	d.Until("the model is asked", func() bool { return len(turn.Requests()) > 0 })
	start := time.Now()
	gate.Open()
	d.claude.WaitAsking()
	delay := time.Since(start)
	d.hooksWait(hooks)
	d.claude.Approve()
	d.claude.Wait("Over with " + file + ".")
	d.nothingWaits()
	return delay
}

func TestClaudeDialogIsNotHeldBack(t *testing.T) {
	r := New(t, Claude)
	r.Poll = 10 * time.Millisecond
	r.WriteFile("~/bare/settings.json", r.ReadFile("~/.claude/settings.json"))
	r.Run("muster", "install", "claude")
	hooked := claudeDesk{answerDesk{Rig: r}, r.Start(Claude)}
	bare := claudeDesk{answerDesk{Rig: r}, r.Start(Claude, "--setting-sources", "project", "--settings", r.Path("~/bare/settings.json"))}

	// Taking turns, both meet the same load, and the least of each is the least disturbed.
	var with, without []time.Duration
	for i := range 5 {
		without = append(without, bare.dialogDelay(fmt.Sprint("bare", i), 0))
		with = append(with, hooked.dialogDelay(fmt.Sprint("hooked", i), 1))
	}
	t.Log("with muster:", with, "without:", without)
	// A hook that held the dialog back would do so for its second of grace, at the least.
	if slices.Min(with) > slices.Min(without)+400*time.Millisecond {
		t.Error("the dialog comes later with muster")
	}
}

func TestClaudeHeadlessDoesNotWait(t *testing.T) {
	d := newClaudeDesk(t)
	d.Model.On("work alone", script.Ask("touch alone"), script.Say("Went without."))
	shell := d.Window()
	shell.Type("claude -p 'work alone'; echo ended with $?")
	shell.Keys("Enter")
	shell.Wait("Went without.", "ended with 0")

	// This one inherits the environment of a Claude in a pane.
	turn := d.Model.On("start another", script.Shell("claude -p 'work alone' </dev/null"))
	d.claude.Prompt("start another")
	d.modelHears(turn, "Went without.")
	d.notMade("alone")
	d.nothingWaits()
}

func TestClaudeRequestOutlivesTheDashboard(t *testing.T) {
	d := newClaudeDesk(t)
	turn := d.askToTouch("later")
	d.open("touch later")
	pid, err := strconv.Atoi(d.side.Format("#{pane_pid}"))
	d.Check(err)
	d.Check(syscall.Kill(pid, syscall.SIGKILL))
	d.stillAsks(turn, "later")

	d.side = sidebar(d.Rig, d.claude.Pane)
	d.open("touch later")
	d.press("y")
	d.made("later")
	d.nothingWaits()
}

func TestClaudeRequestOutlivesTheHook(t *testing.T) {
	d := newClaudeDesk(t)
	// SIGQUIT ends a Go program as a panic does, with a trace and exit code 2.
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGQUIT} {
		file := fmt.Sprint("signal", int(signal))
		turn := d.askToTouch(file)
		d.open("touch " + file)
		d.Check(syscall.Kill(d.hooksWait(1)[0], signal))
		d.nothingWaits()
		d.press("y")
		d.stillAsks(turn, file)
		t.Logf("the hook was %v:\n%s", signal, d.side.Screen())

		d.claude.Approve()
		d.made(file)
		d.turnEnds()
		d.formCloses()
	}
}

func TestClaudeHookEndsWithItsRequest(t *testing.T) {
	d := newClaudeDesk(t)

	// No event comes while an allowed command runs.
	d.Model.On("take your time", script.Ask("until [ -e go-on ]; do sleep 0.1; done"))
	d.claude.Prompt("take your time")
	d.open("until [ -e go-on ]")
	d.claude.Approve()
	d.nothingWaits()
	d.side.WaitGone("y allow")
	d.WriteFile("go-on", "")
	d.turnEnds()
	d.formCloses()

	d.askToTouch("escaped")
	d.open("touch escaped")
	d.claude.Deny()
	d.nothingWaits()
	d.press("y")
	d.formCloses()

	d.askToTouch("killed")
	d.open("touch killed")
	d.Check(syscall.Kill(sessions(d.Rig)[0].PID, syscall.SIGKILL))
	d.nothingWaits()
	d.press("y")
	d.side.Wait("died mid-turn")
	t.Log("Claude was killed:\n" + d.side.Screen())
	d.notMade("escaped")
	d.notMade("killed")
}

func TestClaudeAnswersTurnedOff(t *testing.T) {
	d := newClaudeDesk(t)
	d.WriteFile("~/.config/muster/config.toml", "answers = false\n")
	turn := d.askToTouch("off")
	d.nothingWaits()
	d.open("touch off", "answers = false")
	d.press("y")
	d.stillAsks(turn, "off")
}
