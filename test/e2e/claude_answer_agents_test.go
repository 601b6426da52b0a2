//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"muster/internal/session"
	"muster/test/e2e/script"
)

const threeAskScript = `export const meta = { name: 'trio', description: 'Three ask at once', phases: [{ title: 'Ask' }] }
phase('Ask')
return await parallel([
  () => agent('errand one', { label: 'first' }),
  () => agent('errand two', { label: 'second' }),
  () => agent('errand three', { label: 'third' }),
])`

// threeAsk has a workflow's agents ask, in order, for the commands. Claude's pane shows the first.
func (d claudeDesk) threeAsk(commands ...string) (turns []*script.Script) {
	d.Model.On("send three out", script.Tool("Workflow", script.Args{"script": threeAskScript}), script.Say("Launched."))
	var gates []*script.Gate
	for i, number := range []string{"one", "two", "three"} {
		gates = append(gates, script.NewGate())
		turns = append(turns, d.Model.On("errand "+number, gates[i].Hold(script.Ask(commands[i]))))
	}
	d.claude.Prompt("send three out")
	d.claude.Wait("Launched.")
	for i, label := range []string{"first", "second", "third"} {
		gates[i].Open()
		d.side.Wait("◆ " + label)
	}
	d.hooksWait(3)
	return turns
}

// openOn presses a on the row with a label.
func (d claudeDesk) openOn(label string, texts ...string) {
	d.T.Helper()
	d.side.Keys("g")
	d.Until("the cursor is on "+label, func() bool {
		before := d.side.Screen()
		for line := range strings.Lines(before) {
			if strings.HasPrefix(line, "▌") && strings.Contains(line, " "+label+" ") {
				return true
			}
		}
		d.press("j")
		d.Until("the cursor moves", func() bool { return d.side.Screen() != before })
		return false
	})
	d.side.Keys("a")
	d.side.Wait(append(texts, "esc back")...)
}

func TestClaudeWorkflowAgentsEachGetTheirOwnAnswer(t *testing.T) {
	d := newClaudeDesk(t)
	turns := d.threeAsk("touch one", "touch two", "touch three")
	t.Log("three ask:\n" + d.side.Screen())

	d.openOn("second", "touch two")
	d.write("not the second")
	d.modelHears(turns[1], "not the second")
	d.hooksWait(2)
	d.side.Wait("touch one")
	t.Log("the next request:\n" + d.side.Screen())
	d.stillAsks(turns[0], "one")

	d.claude.Approve()
	d.made("one")
	d.side.WaitGone("touch one")
	t.Log("answered in the pane:\n" + d.side.Screen())
	d.hooksWait(1)
	d.stillAsks(turns[2], "three")

	d.side.Wait("touch three")
	d.press("y")
	d.made("three")
	d.formCloses()
	d.side.Wait("trio 3/3")
	d.notMade("two")
	d.nothingWaits()
}

// Nothing tells the hook of a Yes in the pane, and while others ask, the session file goes on saying waiting.
func TestClaudeLateAnswerDoesNothing(t *testing.T) {
	d := newClaudeDesk(t)
	const slow = "touch begun; until [ -e go-on ]; do sleep 0.1; done; echo ran to its end"
	turns := d.threeAsk(slow, "touch two", "touch three")
	d.openOn("first", "touch begun")
	d.claude.Approve()
	d.made("begun")
	d.press("n")
	d.stillAsks(turns[1], "two")
	t.Log("after a late denial:\n" + d.side.Screen())

	d.WriteFile("go-on", "")
	d.modelHears(turns[0], "ran to its end")
	d.hooksWait(2)
	d.notMade("three")
}

func TestClaudeAsksTwiceForTheSameCommand(t *testing.T) {
	d := newClaudeDesk(t)
	count := script.Ask("echo ran >> count")
	turn := d.Model.On("count twice", count, count)
	d.claude.Prompt("count twice")
	d.claude.WaitAsking()
	first := d.hooksWait(1)[0]
	d.claude.Approve()
	d.Until("only the second request's hook waits", func() bool {
		pids := d.waitingHooks(false)
		return len(pids) == 1 && pids[0] != first
	})

	d.open("echo ran")
	d.write("once is enough")
	d.turnEnds()
	if results := turn.Results(); d.ReadFile("count") != "ran\n" || !strings.Contains(results[1], "once is enough") {
		t.Errorf("the command wrote %q, and the model was told %q", d.ReadFile("count"), results)
	}
	d.nothingWaits()
}

func TestClaudeSubagentAsksInThePane(t *testing.T) {
	d := newClaudeDesk(t)
	helper := script.Args{"description": "helper", "prompt": "help with it", "subagent_type": "general-purpose"}
	d.Model.On("get some help", script.Tool("Agent", helper))
	turn := d.Model.On("help with it", script.Ask("touch helped"))
	d.claude.Prompt("get some help")
	d.claude.Wait(d.claude.driver.asking, "touch helped")
	d.nothingWaits()

	d.open("touch helped", "subagent")
	t.Log("a subagent's request:\n" + d.side.Screen())
	d.press("y")
	d.stillAsks(turn, "helped")
	d.Tmux("select-window", "-t", Session+":0")
	d.side.Keys("Enter")
	d.Until("Claude's pane is in front", func() bool { return d.Terminal.Pane() == d.claude.ID })
	d.claude.Approve()
	d.made("helped")
}

// Claude fires no event until an allowed command has ended.
func TestClaudeAgentWorksOnceItIsAnswered(t *testing.T) {
	d := newClaudeDesk(t)
	d.threeAsk("touch one", "touch begun; until [ -e go-on ]; do sleep 0.1; done", "touch three")
	d.openOn("second", "touch begun")
	d.press("y")
	d.made("begun")
	d.side.Wait("touch one")
	d.side.Keys("Escape")
	d.side.Wait("◆ first", "● second", "◆ third")
	t.Log("one of three is answered:\n" + d.side.Screen())
	d.hooksWait(2)
}

func TestClaudeLeadAsksBehindAPanel(t *testing.T) {
	d := newClaudeDesk(t)
	gate := script.NewGate()
	d.Model.On("ask me later", gate.Hold(script.Ask("touch unseen")))
	d.claude.Prompt("ask me later")
	inState(d.Rig, d.claude.Pane, session.Working)
	d.claude.Prompt("/status")
	d.claude.Wait("Version")
	gate.Open()
	d.open("touch unseen")
	d.press("y")
	d.made("unseen")
	d.nothingWaits()
}

func TestClaudeDenialInThePaneEndsOneWait(t *testing.T) {
	d := newClaudeDesk(t)
	turns := d.threeAsk("touch one", "touch two", "touch three")
	d.openOn("first", "touch one")
	d.claude.Deny()
	d.formCloses()
	d.hooksWait(2)
	d.side.Wait("✓ first", "◆ second", "◆ third")
	d.stillAsks(turns[1], "two")
	d.notMade("one")
}
