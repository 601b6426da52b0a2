package board

import (
	"testing"
	"time"
)

func TestASessionDiesMidTurnIfItsRunWasResumedUnderANewID(t *testing.T) {
	now := time.Now()
	for _, over := range []bool{false, true} {
		launches := []Launch{{RunID: "first", TaskID: "first", Over: true}, {RunID: "second", TaskID: "second", Over: over}}
		exited := Observed{
			Record: &Record{ID: "lead", Turn: Done, TurnAt: now, Launches: launches}, Pane: Pane{ID: "%1"}, GoneAt: now,
			Runs: []Run{{Group: &Group{ID: "run", RunID: "first", Revision: "second", State: Stopped}, Ended: true}},
		}
		if s := Join(Facts{Sessions: []Observed{exited}}, now).Cards[0].Sessions[0]; s.Died() == over {
			t.Errorf("with the run over: %v, the outcome is %s", over, s.Outcome)
		}
	}
}
