//go:build e2e

package e2e

import (
	"testing"

	"muster/test/e2e/script"
)

// TestUsage has each agent answer in two requests, so that its context and its usage differ.
func TestUsage(t *testing.T) {
	const request = script.InputTokens + script.OutputTokens
	for _, agent := range []Agent{Claude, Codex, Opencode1, Opencode2} {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Run("muster", "install")
			if agent == Claude {
				r.Run("muster", "install", "statusline")
			}
			r.Model.On("look around", script.Shell("echo looking"), script.Say("Looked."))
			r.Start(agent).Prompt("look around")
			r.Until("the row has its figures", func() bool {
				rows := sessions(r)
				if len(rows) != 1 {
					return false
				}
				s := rows[0]
				oneRequest := s.Context.Tokens >= script.InputTokens && s.Context.Tokens <= request
				// Some agents also count the request that names the thread.
				wholeRequests := s.Usage.Tokens >= 2*request && s.Usage.Tokens%request == 0
				return oneRequest && wholeRequests && (agent != Claude || s.Usage.CostUSD > 0 && s.Context.Window > 0)
			})
			t.Logf("%+v %+v", sessions(r)[0].Context, sessions(r)[0].Usage)
		})
	}
}
