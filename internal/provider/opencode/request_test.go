package opencode_test

import (
	"testing"

	"muster/internal/provider/opencode"
	"muster/internal/session"
)

func TestTheAccessThatRulesGive(t *testing.T) {
	const everything = `{"permission":"*","pattern":"*","action":"allow"}`
	const onlyPlans = `,{"permission":"edit","pattern":"*","action":"deny"},{"permission":"edit","pattern":"plans/*","action":"allow"}`
	for _, test := range []struct {
		rules string
		want  session.Access
	}{
		{"", session.Read},
		{everything, session.Full},
		{everything + onlyPlans, session.Read},
		{everything + `,{"permission":"bash","pattern":"rm *","action":"ask"}`, session.Edit},
		{`{"action":"*","resource":"*","effect":"allow"},{"action":"shell","resource":"*","effect":"ask"}`, session.Edit},
	} {
		payload := `{"type":"muster.access","data":{"sessionID":"s"},"rules":[` + test.rules + `]}`
		events, err := opencode.Provider{}.Events([]byte(payload), session.Origin{})
		if err != nil || events[0].Access != test.want {
			t.Errorf("%s: got %+v, %v; want %s", test.rules, events, err, test.want)
		}
	}
}
