package codex

import (
	"encoding/json"
	"testing"

	"muster/internal/board"
	"muster/internal/lenient"
)

// FuzzRequest reads the same parameters as each of the daemon's requests, and words any answer that fits.
func FuzzRequest(f *testing.F) {
	f.Add(`{"threadId":"t","itemId":"i","command":"sh -c 'ls'","cwd":"/a","availableDecisions":["accept"]}`, `{"allow":true}`)
	f.Add(`{"itemId":"i","changes":[{"path":"a","kind":{"type":"update"},"diff":"@@\n-a\n+b"}]}`, `{"reason":"no"}`)
	f.Add(`{"serverName":"s","_meta":{"codex_approval_kind":"mcp_tool_call","tool_params":{"a":1}}}`, `{"allow":true}`)
	f.Add(`{"questions":[{"id":"q","question":"Which?","options":[{"label":"a"}]}]}`, `{"allow":true,"replies":[{"picked":[0]}]}`)
	f.Fuzz(func(t *testing.T, params, answerText string) {
		answer, _ := lenient.Decode[board.Answer]([]byte(answerText))
		item, _ := lenient.Decode[struct{ Changes []change }]([]byte(params))
		for _, method := range []string{commandApproval, editApproval, permissionApproval, userInput, elicitation} {
			m := message{Method: method, Params: json.RawMessage(params)}
			r, _ := readRequest(m, "/a", map[string][]change{"i": item.Changes})
			if !r.Request.State.NeedsUser() {
				t.Fatalf("%s is %s", method, r.Request.State)
			}
			if r.Why != "" || r.Request.Partial || answer.Fits(r.Request) != nil {
				continue
			}
			if result, err := json.Marshal(r.result(answer)); err != nil || result[0] != '{' {
				t.Fatalf("%s is answered with %s: %v", method, result, err)
			}
		}
	})
}
