package board_test

import (
	"testing"
	"time"

	"muster/internal/board"
)

func TestOnlyTheEndOfTheCallShownMarksItReturned(t *testing.T) {
	var r board.Record
	for i, step := range []struct {
		event board.Event
		want  bool
	}{
		{board.Event{Kind: board.Prompted, Text: "Test it"}, false},
		{board.Event{Kind: board.Progressed, Text: "Read a.go"}, false},
		{board.Event{Kind: board.Progressed, Text: "Bash make"}, false},
		{board.Event{Kind: board.Progressed, Returned: true, Call: "Read a.go"}, false},
		{board.Event{Kind: board.Progressed, Returned: true, Call: "Bash make"}, true},
		{board.Event{Kind: board.Noted}, true},
		{board.Event{Kind: board.Progressed, Text: "Bash make"}, false},
		{board.Event{Kind: board.Progressed, Returned: true}, true},
		{board.Event{Kind: board.Finished, State: board.Done, Text: "It passes."}, false},
	} {
		step.event.At = time.Unix(int64(i+1), 0)
		if r.Apply(step.event); r.Returned != step.want {
			t.Errorf("after step %d, Returned is %v", i, r.Returned)
		}
	}
}
