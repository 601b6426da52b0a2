package session_test

import (
	"testing"
	"time"

	"muster/internal/session"
)

func TestOnlyTheEndOfTheCallShownMarksItReturned(t *testing.T) {
	var r session.Record
	for i, step := range []struct {
		event session.Event
		want  bool
	}{
		{session.Event{Kind: session.Prompted, Text: "Test it"}, false},
		{session.Event{Kind: session.Progressed, Text: "Read a.go"}, false},
		{session.Event{Kind: session.Progressed, Text: "Bash make"}, false},
		{session.Event{Kind: session.Progressed, Returned: true, Call: "Read a.go"}, false},
		{session.Event{Kind: session.Progressed, Returned: true, Call: "Bash make"}, true},
		{session.Event{Kind: session.Noted}, true},
		{session.Event{Kind: session.Progressed, Text: "Bash make"}, false},
		{session.Event{Kind: session.Progressed, Returned: true}, true},
		{session.Event{Kind: session.Finished, State: session.Done, Text: "It passes."}, false},
	} {
		step.event.At = time.Unix(int64(i+1), 0)
		if r.Apply(step.event); r.Returned != step.want {
			t.Errorf("after step %d, Returned is %v", i, r.Returned)
		}
	}
}
