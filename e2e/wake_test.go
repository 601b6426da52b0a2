//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"muster/e2e/script"
	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/provider"
)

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
	began := time.Now()
	r.Until("the parent is woken", func() (heard bool) {
		request, heard = r.heard(id)
		return heard
	})
	r.T.Log("woken after", time.Since(began))
	return request
}

func TestParentIsWoken(t *testing.T) {
	resume := map[Agent]string{Claude: "--resume", Codex: "resume", Opencode1: "--session", Opencode2: "--session"}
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
			r.Until("the turn ends", func() bool { return sessions(r.Rig)[0].State == board.Done })
			row := sessions(r.Rig)[0]
			if strings.Contains(row.Title, "muster") || len(row.Subagents) != 1 {
				t.Errorf("the message counted as a prompt: %s", r.Run("muster", "status", "--json"))
			}

			// A closed pane runs nothing, and hears when it is resumed.
			id, finish = r.delegate(parent, "two")
			parent.Quit()
			finish()
			// No event marks the absence of a message, so this waits for twice as long as one may take.
			time.Sleep(4 * time.Second)
			if _, heard := r.heard(id); heard {
				t.Fatal("a closed parent ran")
			}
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
