package indexer

import (
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/board"
)

func TestOnlyASessionAtRestIsReadLessOften(t *testing.T) {
	cases := map[string]struct {
		record board.Record
		// hooks means that each check finds a new record.
		hooks    bool
		readings int
	}{
		"at rest":        {record: board.Record{Turn: board.Done}, readings: 5},
		"working":        {record: board.Record{Turn: board.Working}, readings: 20},
		"asking":         {record: board.Record{Turn: board.Done, Requests: []board.Request{{}}}, readings: 20},
		"with subagents": {record: board.Record{Turn: board.Done, Subagents: []board.Subagent{{State: board.Working}}}, readings: 20},
		"heard from":     {record: board.Record{Turn: board.Done}, hooks: true, readings: 20},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				x := fixture{}.indexer()
				session := board.Observed{Record: &c.record, Alive: true, Hooked: true}
				checkFor := func(seconds int) (readings int) {
					for range seconds {
						time.Sleep(time.Second)
						if c.hooks {
							session.Record = new(c.record)
						}
						readings = x.Index(board.Facts{Check: true, Sessions: []board.Observed{session}}).Sessions[0].Readings
					}
					return readings
				}
				before := checkFor(20)
				if got := checkFor(20) - before; got != c.readings {
					t.Errorf("read %d times in 20 s, want %d", got, c.readings)
				}
			})
		})
	}
}
