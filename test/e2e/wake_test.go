//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"muster/internal/delegate"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/test/e2e/script"
)

const notWoken = "will not be woken"

// longestSilence is twice as long as a message may take. No event marks the absence of one.
const longestSilence = 4 * time.Second

// wakeRig has a parent that delegates one task for each prompt, and a gate for each task.
type wakeRig struct {
	*Rig
	woken *script.Script
}

func newWakeRig(t *testing.T, agent Agent) wakeRig {
	r := delegationRig(t, agent)
	return wakeRig{r, r.Model.On(provider.WakeMark, script.Say("Heard of it."))}
}

// delegate has the parent start a task and end its turn. finish ends the task.
func (r wakeRig) delegate(parent *TUI, name string) (id string, finish func()) {
	gate := script.NewGate()
	turn := r.Model.On("hand over "+name, delegateTask(script.Args{"task": "work on " + name}), script.Say("Handed "+name+"."))
	r.Model.On("work on "+name, gate.Hold(script.Say("The child's own words.")))
	parent.Prompt("hand over " + name)
	parent.Wait("Handed " + name + ".")
	id = decode[delegate.TaskReport](r.Rig, turn.Results()[0]).ID
	if reply := turn.Results()[0]; strings.Contains(reply, notWoken) {
		r.T.Errorf("a parent in a pane is told to wait: %s", reply)
	}
	return id, func() {
		gate.Open()
		r.Run("muster", "task", "status", id, "--timeout", "90s")
	}
}

// heard returns the request in which the model was told of a task.
func (r wakeRig) heard(id string) (script.Request, bool) {
	for _, request := range r.woken.Requests() {
		if strings.Contains(request.Prompt, id+" completed") {
			return request, true
		}
	}
	return script.Request{}, false
}

func (r wakeRig) awaitWaking(id string) (request script.Request) {
	r.Until("the parent is woken", func() (heard bool) {
		request, heard = r.heard(id)
		return heard
	})
	task := decode[delegate.TaskReport](r.Rig, r.Run("muster", "task", "status", id, "--json"))
	r.T.Log("the model heard of it", request.At.Sub(task.EndedAt).Round(time.Millisecond), "after the ending")
	return request
}

func (r wakeRig) staysAsleep(id, why string) {
	r.T.Helper()
	time.Sleep(longestSilence)
	if _, heard := r.heard(id); heard {
		r.T.Fatal("the parent was woken ", why)
	}
}

func TestParentIsWoken(t *testing.T) {
	resume := map[Agent]string{Claude: "--resume", Codex: "resume", Opencode1: "--session", Opencode2: "--session", Pi: "--session"}
	for agent, flag := range resume {
		t.Run(string(agent), func(t *testing.T) {
			r := newWakeRig(t, agent)
			parent := r.Start(agent)
			id, finish := r.delegate(parent, "one")
			finish()
			if request := r.awaitWaking(id); strings.Contains(request.Prompt, "own words") {
				t.Errorf("the message quotes the child: %s", request.Prompt)
			}
			parent.Wait("Heard of it.")
			r.Until("the turn ends", func() bool { return sessions(r.Rig)[0].State == session.Done })
			row := sessions(r.Rig)[0]
			if strings.Contains(row.Title, "muster") || len(row.Subagents) != 1 {
				t.Errorf("the message counted as a prompt: %s", r.Run("muster", "status", "--json"))
			}

			// A closed pane runs nothing, and hears when it is resumed.
			id, finish = r.delegate(parent, "two")
			parent.Quit()
			finish()
			r.staysAsleep(id, "with its pane closed")
			r.Start(agent, flag, row.Thread)
			r.awaitWaking(id)
		})
	}
}

func TestWokenPlanSessionStaysInPlan(t *testing.T) {
	for agent, key := range map[Agent]string{Codex: "BTab", Opencode1: "Tab", Opencode2: "BTab"} {
		t.Run(string(agent), func(t *testing.T) {
			r := newWakeRig(t, agent)
			again := r.Model.On(provider.WakeMark, delegateTask(script.Args{"task": "never", "access": "edit"}), script.Say("Heard of it."))
			r.woken = again
			parent := r.Start(agent)
			time.Sleep(keyPause)
			parent.Keys(key)
			parent.Wait("Plan")
			_, finish := r.delegate(parent, "one")
			finish()
			parent.Wait("Heard of it.")
			if result := again.Results()[0]; !strings.Contains(result, "exceeds your own") || strings.Contains(result, "assumes") {
				t.Errorf("the woken turn is not known to be read-only: %s", result)
			}
		})
	}
}

func TestWakingWaitsAfterEsc(t *testing.T) {
	for agent, presses := range map[Agent]int{Claude: 1, Codex: 1, Opencode1: 2, Opencode2: 2, Pi: 1} {
		t.Run(string(agent), func(t *testing.T) {
			r := newWakeRig(t, agent)
			endless := r.Model.On("think for ever", script.NewGate().Hold(script.Say("Never.")))
			parent := r.Start(agent)
			id, finish := r.delegate(parent, "one")
			parent.Prompt("think for ever")
			r.Until("the turn begins", func() bool { return len(endless.Requests()) > 0 })
			for range presses {
				time.Sleep(keyPause)
				parent.Keys("Escape")
			}
			switch agent {
			case Claude:
				parent.WaitGone("esc to interrupt")
			case Pi:
				parent.Wait("aborted")
			default:
				parent.Wait("nterrupted")
			}
			finish()
			r.staysAsleep(id, "after Esc")
			parent.Keys("C-u") // Claude puts the stopped prompt back.
			parent.Prompt("go on")
			r.awaitWaking(id)
		})
	}
}

func TestHeadlessParentIsToldToWait(t *testing.T) {
	commands := map[Agent][]string{Claude: {"claude", "-p"}, Codex: {"codex", "exec"}, Opencode1: {"opencode", "run"}, Pi: {"pi", "-p"}}
	for agent, command := range commands {
		t.Run(string(agent), func(t *testing.T) {
			r := newWakeRig(t, agent)
			turn := r.Model.On("hand over", delegateTask(script.Args{"task": "work on it"}), script.Say("Handed."))
			r.Model.On("work on it", script.NewGate().Hold(script.Say("Never.")))
			r.Window().Prompt(strings.Join(command, " ") + " 'hand over'")
			r.Until("the task is delegated", func() bool { return len(turn.Results()) > 0 })
			if reply := turn.Results()[0]; !strings.Contains(reply, notWoken) {
				t.Errorf("a headless parent is left to expect a message: %s", reply)
			}
		})
	}
}

func TestClaudeIsWokenAfterChangingDirectory(t *testing.T) {
	r := newWakeRig(t, Claude)
	r.WriteFile("web/index.html", "")
	moved := r.Model.On("move down", script.Shell("cd web && pwd"), script.Say("Moved."))
	parent := r.Start(Claude)
	id, finish := r.delegate(parent, "one")
	parent.Prompt("move down")
	parent.Wait("Moved.")
	if result := moved.Results()[0]; !strings.Contains(result, "shop/web") {
		t.Fatal(result)
	}
	finish()
	r.awaitWaking(id)
}

func TestRetryingForEverIsStopped(t *testing.T) {
	r := newWakeRig(t, Claude)
	retry := []script.Step{delegateTask(script.Args{"task": "doomed work"}), script.Say("Trying.")}
	r.Model.On("doomed work", script.Fail(400))
	r.Model.On("keep trying", retry...)
	retries := r.Model.On(provider.WakeMark, retry...)
	messages := func() int {
		prompts := map[string]bool{}
		for _, request := range retries.Requests() {
			prompts[request.Prompt] = true
		}
		return len(prompts)
	}
	parent := r.Start(Claude)
	parent.Prompt("keep trying")
	r.Until("the third retry starts", func() bool { return messages() == 3 && len(retries.Results()) > 0 })
	r.Run("sh", "-c", `muster task status "$0" --timeout 90s; true`, decode[delegate.TaskReport](r.Rig, retries.Results()[0]).ID)
	time.Sleep(longestSilence)
	if got := messages(); got != 3 {
		t.Fatalf("%d messages without a prompt", got)
	}
	parent.Prompt("go on")
	r.Until("the fourth message comes", func() bool { return messages() > 3 })
}
