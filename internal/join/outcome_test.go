package join

import (
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

func TestASessionDiesMidTurnIfItsRunWasResumedUnderANewID(t *testing.T) {
	now := time.Now()
	for _, over := range []bool{false, true} {
		launches := []session.Launch{{RunID: "first", TaskID: "first", Over: true}, {RunID: "second", TaskID: "second", Over: over}}
		exited := Observed{
			Record: &session.Record{ID: "lead", Turn: session.Done, TurnAt: now, Launches: launches}, Pane: board.Pane{ID: "%1"},
			GoneAt: now,
			Runs:   []Run{{Group: &board.Group{ID: "run", RunID: "first", Revision: "second", State: session.Stopped}, Ended: true}},
		}
		if s := new(Joiner).Join(Facts{Sessions: []Observed{exited}}, now).Cards[0].Sessions[0]; s.Died() == over {
			t.Errorf("with the run over: %v, the outcome is %s", over, s.Outcome)
		}
	}
}
