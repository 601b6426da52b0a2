package opencode_test

import (
	"testing"

	"muster/internal/board"
	"muster/internal/provider/opencode"
)

func TestTheAccessThatRulesGive(t *testing.T) {
	const everything = `{"permission":"*","pattern":"*","action":"allow"}`
	const onlyPlans = `,{"permission":"edit","pattern":"*","action":"deny"},{"permission":"edit","pattern":"plans/*","action":"allow"}`
	for _, test := range []struct {
		rules string
		want  board.Access
	}{
		{"", board.Read},
		{everything, board.Full},
		{everything + onlyPlans, board.Read},
		{everything + `,{"permission":"bash","pattern":"rm *","action":"ask"}`, board.Edit},
		{`{"action":"*","resource":"*","effect":"allow"},{"action":"shell","resource":"*","effect":"ask"}`, board.Edit},
	} {
		payload := `{"type":"muster.access","data":{"sessionID":"s"},"rules":[` + test.rules + `]}`
		events, err := opencode.Provider{}.Events([]byte(payload), board.Origin{})
		if err != nil || events[0].Access != test.want {
			t.Errorf("%s: got %+v, %v; want %s", test.rules, events, err, test.want)
		}
	}
}
