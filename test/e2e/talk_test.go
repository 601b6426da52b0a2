//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/test/e2e/script"
)

// talk is a real agent that has had a first turn, with a sidebar beside it.
type talk struct {
	*Rig
	agent *TUI
	side  *Pane
}

func newTalk(t *testing.T, agent Agent) talk {
	r := New(t, agent)
	r.Run("muster", "install")
	if agent == Pi {
		r.WriteFile(piHome+"extensions/gate.js", piGate)
	}
	return startTalk(r, agent)
}

func startTalk(r *Rig, agent Agent, args ...string) talk {
	r.Model.On("first words", script.Say("Should I add the currency column?"))
	a := r.Start(agent, args...)
	k := talk{r, a, sidebar(r, a.Pane)}
	a.Prompt("first words")
	inState(r, a.Pane, session.Done)
	return k
}

// severalLines returns a prompt that ends in a marker.
func severalLines(marker string) string {
	return "--help 'one' \"two\" $(touch ~/run) #{pane_id} @README.md\n\n\tindented é✓ \\n\n" + marker
}

// say sends a prompt from the sidebar, and waits for what that says of it.
func (k talk) say(prompt string, says ...string) {
	k.T.Helper()
	k.side.Keys("r")
	k.side.Wait("↵")
	k.side.paste(prompt)
	k.side.Wait("[text 1")
	k.side.Keys("Enter")
	k.side.Wait(says...)
}

// heard waits until the model has a prompt, once and whole.
func (k talk) heard(turn *script.Script, prompt string) {
	k.T.Helper()
	k.Until("the model gets the prompt", func() bool { return len(turn.Requests()) > 0 })
	request := turn.Requests()[0]
	marker := prompt[strings.LastIndexByte(prompt, '\n')+1:]
	if !holdsText(request, prompt) || strings.Count(request.Body, marker) != 1 {
		k.T.Errorf("the model got %q", request.Prompt)
	}
}

// hold starts a turn that lasts until its gate opens.
func (k talk) hold(prompt string) *script.Gate {
	gate := script.NewGate()
	turn := k.Model.On(prompt, gate.Hold(script.Say("Held.")))
	k.Run("muster", "send", sessions(k.Rig)[0].ID, prompt)
	k.Until("the turn runs", func() bool { return len(turn.Requests()) > 0 })
	inState(k.Rig, k.agent.Pane, session.Working)
	return gate
}

func TestAPromptReachesEachAgent(t *testing.T) {
	plan := map[Agent]string{Claude: "plan mode", Codex: "Plan mode", Opencode1: "Plan", Opencode2: "Plan"}
	for _, agent := range []Agent{Claude, Codex, Opencode1, Opencode2, Pi} {
		t.Run(string(agent), func(t *testing.T) {
			k := newTalk(t, agent)
			k.agent.Type("half typed")
			k.agent.Wait("half typed")
			expect := func(marker string) (*script.Script, string) {
				return k.Model.On(marker, script.Say("Got "+strings.ToUpper(marker))), severalLines(marker)
			}
			turn, prompt := expect("while idle")
			k.side.Keys("r")
			k.side.Wait("currency column?")
			k.side.Choose("Escape")
			k.side.WaitGone("Your prompt")
			k.say(prompt, "Sent to")
			k.heard(turn, prompt)
			k.agent.Wait("Got WHILE IDLE", "half typed")
			inState(k.Rig, k.agent.Pane, session.Done)

			gate := k.hold("think long")
			turn, prompt = expect("while working")
			k.say(prompt, "Queued for")
			gate.Open()
			k.heard(turn, prompt)
			k.agent.Wait("Got WHILE WORKING", "half typed")
			inState(k.Rig, k.agent.Pane, session.Done)

			k.Model.On("now ask", script.Ask("touch asked"), script.Say("Asked."))
			k.Run("muster", "send", sessions(k.Rig)[0].ID, "now ask")
			k.agent.WaitAsking()
			turn, prompt = expect("behind a dialog")
			k.say(prompt, "Queued for")
			if !k.agent.Shows(k.agent.driver.asking) || len(turn.Requests()) > 0 {
				t.Error("the dialog did not stay")
			}
			if agent == Claude {
				// With text in its box, Claude gives its dialog no keys.
				desk := answerDesk{k.Rig, k.side}
				desk.open("touch asked")
				desk.press("y")
			} else {
				k.agent.Approve()
			}
			k.heard(turn, prompt)
			inState(k.Rig, k.agent.Pane, session.Done)
			k.agent.Wait("Got BEHIND A DIALOG", "half typed")

			k.hold("think again")
			k.side.Keys("x")
			k.side.Wait("Interrupt? y/n")
			k.side.Keys("y")
			k.side.Wait("Interrupted")
			k.Until("the turn has ended", func() bool { return !sessions(k.Rig)[0].State.Live() })

			if plan[agent] != "" {
				k.agent.Choose(map[Agent][]string{Claude: {"BTab", "BTab"}, Codex: {"BTab"}, Opencode1: {"Tab"},
					Opencode2: {"BTab"}}[agent]...)
				k.agent.Wait(plan[agent])
				if agent == Opencode1 || agent == Opencode2 {
					// A mode that was only picked is the pane's. It becomes the conversation's with a prompt.
					k.Model.On("half typed", script.Say("Planned."))
					k.agent.Keys("Enter")
					k.agent.Wait("Planned.")
					inState(k.Rig, k.agent.Pane, session.Done)
				}
				turn, prompt = expect("in that mode")
				k.say(prompt, "Sent to")
				k.heard(turn, prompt)
				k.agent.Wait("Got IN THAT MODE", plan[agent])
				if !regexp.MustCompile(`(?i)plan mode`).MatchString(turn.Requests()[0].Body) {
					t.Error("the model was not told of the mode")
				}
			}
		})
	}
}

func TestAfterEscAPromptArrivesOrMusterSaysSo(t *testing.T) {
	for _, agent := range []Agent{Claude, Codex, Opencode1, Opencode2, Pi} {
		t.Run(string(agent), func(t *testing.T) {
			k := newTalk(t, agent)
			id := sessions(k.Rig)[0].ID
			k.hold("think long")
			queued := k.Model.On("before the stop", script.Say("One."))
			k.Run("muster", "send", id, "before the stop")
			k.agent.Choose("Escape")
			if agent == Opencode1 || agent == Opencode2 {
				k.agent.Choose("Escape")
			}
			k.Until("the turn has ended", func() bool { return !sessions(k.Rig)[0].State.Live() })
			later := k.Model.On("after the stop", script.Say("Two."))
			_, err := k.Try("muster", "send", id, "after the stop")
			t.Log("send:", err)
			if err == nil {
				k.Until("it arrives", func() bool { return len(later.Requests()) > 0 })
			} else if k.Tmux("show-buffer") != "after the stop" {
				t.Errorf("the buffer has %q", k.Tmux("show-buffer"))
			}
			k.side.Keys("r")
			k.Until("the first arrives, or is back", func() bool {
				inHistory := err == nil && holdsText(later.Requests()[0], "before the stop")
				return len(queued.Requests()) > 0 || inHistory || k.side.Shows("before the stop", "did not arrive")
			})
		})
	}
}

func TestWithNoChannelThePaneIsOffered(t *testing.T) {
	for _, agent := range []Agent{Gemini, Claude} {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Run("muster", "install")
			var args []string
			if agent == Claude {
				args = []string{"--settings", `{"disableAllHooks":true}`}
			}
			k := startTalk(r, agent, args...)
			k.Tmux("select-pane", "-t", k.side.ID)
			prompt := severalLines("by hand")
			k.say(prompt, "Not sent", "go to the pane")
			if k.Tmux("show-buffer") != prompt {
				t.Errorf("the buffer has %q", k.Tmux("show-buffer"))
			}
			k.side.Keys("Enter")
			k.Until("the pane is shown", func() bool { return k.Terminal.Pane() == k.agent.ID })
		})
	}
}

func TestAPromptResumesASessionThatHasExited(t *testing.T) {
	for _, agent := range everyAgent() {
		t.Run(string(agent), func(t *testing.T) {
			k := newTalk(t, agent)
			id := sessions(k.Rig)[0].ID
			k.agent.Quit()
			k.Until("it has exited", func() bool { return strings.Contains(k.Run("muster", "history"), id) })
			turn, prompt := k.Model.On("once more", script.Say("Back.")), severalLines("once more")
			k.Tmux("new-window", "-d", "muster", "send", "--", id, prompt)
			k.heard(turn, prompt)
			if !holdsText(turn.Requests()[0], "currency column") {
				t.Error("it is another conversation")
			}
		})
	}
}

func TestAReviewArrivesAsOnePrompt(t *testing.T) {
	r := New(t, Claude)
	r.Run("muster", "install")
	r.Run("sh", "-ec", `seq 30 | sed 's/^/row /' > csv.go; git add .; git commit -qm CSV; sed -i 's/row 16/\tsixteen/' csv.go
		printf 'a\nb\n' > new.go
		printf '#!/bin/sh\nsed -i -e "/sixteen/aRound this." -e "/^> +b/aName it." "$1"' > ~/editor; chmod +x ~/editor`)
	r.Tmux("set-environment", "-g", "EDITOR", r.Path("~/editor"))
	k := startTalk(r, Claude)
	const want = "Comments on your changes:\n\ncsv.go:16\n> sixteen\nRound this.\n\nnew.go:2\n> b\nName it."
	turn := k.Model.On("Name it.", script.Say("Done."))
	k.side.Keys("R")
	k.side.Wait("csv.go:16", "new.go:2", "↵ send")
	k.side.Keys("Enter")
	k.heard(turn, want)
}

func TestAllowingForASession(t *testing.T) {
	for agent, step := range map[Agent]script.Step{
		Claude: script.Shell("python3 -c 1"), Codex: {}, Opencode1: script.Ask("true"),
	} {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Configure(agent, map[Agent]string{Claude: `{"permissions":{"allow":[]}}`, Codex: `{}`, Opencode1: `{}`}[agent])
			r.Run("muster", "install")
			if agent == Codex {
				step = script.Write(r.Home+"/outside", "x")
			}
			k := startTalk(r, agent)
			const settings = `find ~/.claude ~/.codex ~/.config/opencode . \( -name 'settings*.json' -o -name config.toml \
				-o -name '*.rules' -o -name 'opencode.json*' \) -exec cksum {} + 2>/dev/null; true`
			before := r.Run("sh", "-c", settings)
			run := func(prompt string) *script.Script {
				turn := r.Model.On(prompt, step, script.Say("Ran it."))
				k.agent.Prompt(prompt)
				return turn
			}
			desk := answerDesk{r, k.side}
			turn := run("run it once")
			desk.open("s for this session")
			t.Log("\n" + k.side.Screen())
			desk.press("s")
			desk.result(turn)
			inState(r, k.agent.Pane, session.Done)
			desk.result(run("run it again"))
			inState(r, k.agent.Pane, session.Done)
			k.agent.Quit()
			// Codex writes to its own settings at each start.
			if after := r.Run("sh", "-c", settings); after != before {
				t.Errorf("the settings were\n%s\nand are\n%s", before, after)
			}
			k.agent = k.agent.Start(agent)
			run("run it in the next")
			k.side.Wait("needs you")
		})
	}
}

func TestKillingEitherEndMidSend(t *testing.T) {
	for _, agent := range []Agent{Claude, Opencode1, Pi} {
		t.Run(string(agent), func(t *testing.T) {
			k := newTalk(t, agent)
			row := sessions(k.Rig)[0]
			for round, pause := range []string{"0.01", "0.02", "0.04", "0.08", "0.2"} {
				k.Run("sh", "-c", `timeout -s KILL "$0" muster send "$1" "$2"; true`, pause, row.ID, fmt.Sprint("cut short ", round))
			}
			last := k.Model.On("the last one", script.Say("All in."))
			k.Run("muster", "send", row.ID, "the last one")
			k.agent.Wait("All in.")
			for round := range 5 {
				if count := strings.Count(last.Requests()[0].Body, fmt.Sprint("cut short ", round)); count > 1 {
					t.Errorf("prompt %d arrived %d times", round, count)
				}
			}
			inState(k.Rig, k.agent.Pane, session.Done)
			k.hold("think long")
			if d := decode[board.Delivery](k.Rig, k.Run("muster", "send", "--json", row.ID, "never heard")); d.Outcome != board.Queued {
				t.Errorf("it was %s", d.Outcome)
			}
			k.Check(syscall.Kill(row.PID, syscall.SIGKILL))
			k.Until("no relay is left", func() bool {
				return !slices.ContainsFunc(k.processes(), func(pid int) bool { return slices.Contains(proc.Args(pid), "relay") })
			})
			if left, _ := os.ReadDir(k.Path("~/.local/state/muster/ask")); len(left) > 0 {
				t.Errorf("sockets are left: %v", left)
			}
		})
	}
}

func TestAPlanIsApprovedWithEditsAccepted(t *testing.T) {
	r := New(t, Claude)
	r.Configure(Claude, `{"permissions":{"allow":[]}}`)
	r.Run("muster", "install", "claude")
	d := openClaudeDesk(r, "--permission-mode", "plan")
	r.Model.On("plan the move", writePlan("# Move the cart\n"), script.Tool("ExitPlanMode", nil), script.Write(r.Path("moved"), "yes"))
	d.claude.Prompt("plan the move")
	d.open("Move the cart", "e approve, accept edits")
	d.press("e")
	d.made("moved")
	d.claude.Wait("accept edits on")
}
