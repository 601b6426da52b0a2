package join_test

import (
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/session"
)

func TestTheIdleInstantBeforeANotificationIsNotDone(t *testing.T) {
	at := time.Now()
	facts := join.Facts{Sessions: []join.Observed{{
		Alive: true, Status: &join.Status{State: session.Idle, At: at, UnsureUntil: at.Add(250 * time.Millisecond)},
		Record: &session.Record{Turn: session.Done, Launches: []session.Launch{{RunID: "wf"}}},
		Runs:   []join.Run{{Ended: true, Group: &board.Group{RunID: "wf", State: session.Done}}},
	}}}
	for later, want := range map[time.Duration]session.State{10 * time.Millisecond: session.Working, time.Second: session.Done} {
		if got := join.Snapshot(facts, at.Add(later)).Cards[0].Sessions[0].State; got != want {
			t.Errorf("after %v it is %s, want %s", later, got, want)
		}
	}
}
