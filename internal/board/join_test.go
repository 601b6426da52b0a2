package board_test

import (
	"testing"
	"time"

	"muster/internal/board"
)

func TestTheIdleInstantBeforeANotificationIsNotDone(t *testing.T) {
	at := time.Now()
	facts := board.Facts{Sessions: []board.Observed{{
		Alive: true, Status: &board.Status{State: board.Idle, At: at, UnsureUntil: at.Add(250 * time.Millisecond)},
		Record: &board.Record{Turn: board.Done, Launches: []board.Launch{{RunID: "wf"}}},
		Runs:   []board.Run{{Ended: true, Group: &board.Group{RunID: "wf", State: board.Done}}},
	}}}
	for later, want := range map[time.Duration]board.State{10 * time.Millisecond: board.Working, time.Second: board.Done} {
		if got := board.Join(facts, at.Add(later)).Cards[0].Sessions[0].State; got != want {
			t.Errorf("after %v it is %s, want %s", later, got, want)
		}
	}
}
