//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/e2e/script"
)

// TestShowIsWhole has each agent ask for a long command and give a long answer, whose middles no summary holds.
func TestShowIsWhole(t *testing.T) {
	padding := strings.Repeat("a", 600)
	command := "touch kept && echo " + padding + "-middle-" + padding + " > kept"
	answer := "I made the change.\n\n" + strings.Repeat("It went well. ", 100) + "\n\n2 tests still fail"
	for _, agent := range []Agent{Claude, Codex, Opencode1, Opencode2} {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Run("muster", "install")
			r.Model.On("ask first", script.Ask(command), script.Say(answer))
			a := r.Start(agent)
			shows := func(what string, holds func(board.Detail) bool) {
				r.Settles(func() string {
					var d board.Detail
					printed := r.Run("muster", "show", sessions(r)[0].ID, "--json")
					r.Check(json.Unmarshal([]byte(printed), &d))
					if holds(d) {
						return ""
					}
					return what + " is not in " + printed
				})
			}
			a.Prompt("ask first")
			inState(r, a.Pane, session.Blocked)
			shows("the whole request", func(d board.Detail) bool {
				return len(d.Requests) == 1 && strings.HasPrefix(d.Requests[0].Text, command) && !d.Requests[0].Partial
			})
			a.Approve()
			inState(r, a.Pane, session.Done)
			shows("the whole turn", func(d board.Detail) bool {
				called := len(d.Calls) == 1 && strings.HasPrefix(d.Calls[0].Input, command) && d.Calls[0].State == session.Done
				return called && d.Prompt == "ask first" && d.Result == answer && len(d.Notes) == 0
			})
		})
	}
}
