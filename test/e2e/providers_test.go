//go:build e2e

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/e2e/script"
)

func status(r *Rig) (b board.Snapshot) {
	r.Check(json.Unmarshal([]byte(r.Run("muster", "status", "--json")), &b))
	return b
}

func sessions(r *Rig) (all []*board.Session) {
	for _, s := range status(r).Sessions() {
		all = append(all, s)
	}
	return all
}

// inState waits for the one row that offers a pane to be in a state.
func inState(r *Rig, pane *Pane, state session.State) {
	r.T.Helper()
	r.Until(pane.ID+" is "+string(state), func() bool {
		rows := slices.DeleteFunc(sessions(r), func(s *board.Session) bool { return s.Pane != pane.ID })
		return len(rows) == 1 && rows[0].State == state
	})
}

// TestProviders takes two panes of each agent through every state, beside a Claude workflow.
func TestProviders(t *testing.T) {
	for agent, name := range map[Agent]string{Codex: "codex", Opencode1: "opencode", Opencode2: "opencode"} {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, Claude, agent)
			t.Log(r.Run("muster", "install"))
			claude, _ := startReview(r)
			side := sidebar(r, claude.Pane)
			thinking := script.NewGate()
			r.Model.On("think long", thinking.Hold(script.Say("Thought.")))
			r.Model.On("ask first", script.Ask("while [ ! -e go-on ]; do sleep 0.1; done"), script.Say("Allowed."))
			r.Model.On("break down", script.Fail(400))
			a, b := r.Start(agent), r.Start(agent)

			b.Prompt("think long")
			inState(r, b.Pane, session.Working)
			a.Prompt("ask first")
			inState(r, a.Pane, session.Blocked)
			side.Wait("● "+name, "◆ "+name, "Allow: ", "● ▾ review-changes 3/4")
			t.Log("\n" + side.Screen())

			a.Approve()
			inState(r, a.Pane, session.Working)
			r.WriteFile("go-on", "")
			inState(r, a.Pane, session.Done)
			inState(r, b.Pane, session.Working)
			side.Wait("✓ "+name, "● "+name)

			side.Keys("G", "Enter")
			r.Until("the client jumps", func() bool { return slices.Contains([]string{a.ID, b.ID}, r.Terminal.Pane()) })

			a.Prompt("ask first, again")
			inState(r, a.Pane, session.Blocked)
			a.Deny()
			inState(r, a.Pane, session.Idle)
			a.Prompt("break down")
			inState(r, a.Pane, session.Failed)
			side.Wait("✗ " + name)
			if report := r.Run("muster", "doctor"); strings.Contains(report, "fix:") {
				t.Error(report)
			}

			// A person quits an agent from its pane, and so has seen its result.
			r.Tmux("select-window", "-t", a.ID)
			a.Quit()
			side.WaitGone("✗ " + name)
			thinking.Open()
			inState(r, b.Pane, session.Done)
			r.Tmux("select-window", "-t", b.ID)
			b.Quit()
			side.WaitGone(name)
			t.Log(r.Run("muster", "uninstall"))
		})
	}
}
