//go:build e2e

package e2e

import (
	"testing"

	"muster/internal/session"
	"muster/test/e2e/script"
)

func TestCodexSideChat(t *testing.T) {
	for name, args := range map[string][]string{"daemon": nil, "alone": {"--no-daemon"}} {
		t.Run(name, func(t *testing.T) {
			r := New(t, Codex)
			r.Run("muster", "install")
			thinking := script.NewGate()
			r.Model.On("think long", thinking.Hold(script.Say("Thought.")))
			r.Model.On("ask first", script.Ask("true"), script.Say("Allowed."))
			codex := r.Start(Codex, args...)
			codex.Prompt("think long")
			inState(r, codex.Pane, session.Working)

			codex.Prompt("/side ask first")
			codex.WaitAsking()
			inState(r, codex.Pane, session.Blocked)
			codex.Approve()
			codex.Wait("Allowed.")
			inState(r, codex.Pane, session.Working)
			thinking.Open()
			inState(r, codex.Pane, session.Done)
			if rows := sessions(r); len(rows) != 1 || rows[0].Preview != "Thought." {
				t.Fatalf("want one row with the main answer, got %s", r.Run("muster", "status", "--json"))
			}
		})
	}
}

func TestOpencodeServeAndAttach(t *testing.T) {
	r := New(t, Opencode1)
	r.Run("muster", "install")
	r.Model.On("ask first", script.Ask("true"), script.Say("Allowed."))
	server := r.Window()
	server.Prompt("opencode serve --port 4096")
	server.Wait("listening")
	client := r.Start(Opencode1, "attach", "http://127.0.0.1:4096")
	client.Prompt("ask first")
	inState(r, client.Pane, session.Blocked)
	client.Approve()
	inState(r, client.Pane, session.Done)
	client.Quit()
	r.Until("the row goes", func() bool { return len(sessions(r)) == 0 })
}
