package indexer

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/board"
	"muster/internal/store"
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

// oneSession discovers a session until its hooks report.
type oneSession struct{ board.Observed }

func (oneSession) Dir() string   { return "/sessions" }
func (oneSession) Forget(string) {}

func (d oneSession) Refresh(hooked []board.Observed, _ bool) []board.Observed {
	if slices.ContainsFunc(hooked, func(o board.Observed) bool { return o.ID == d.ID }) {
		return nil
	}
	return []board.Observed{d.Observed}
}

// A session's first hook also sweeps, so one report can bring a record and drop another.
func TestAFirstHookDoublesNoRowThoughAnotherRecordGoes(t *testing.T) {
	session := func(id string) board.Observed { return board.Observed{Record: &board.Record{ID: id}, Alive: true} }
	x := New(store.Store{Root: os.DevNull}, nil)
	x.discoveries = []*discovery{{Discovery: oneSession{session("new")}}}
	if got := x.Index(board.Facts{Check: true, Sessions: []board.Observed{session("old")}}).Sessions; len(got) != 2 {
		t.Fatalf("%d sessions before the hook", len(got))
	}
	if got := x.Index(board.Facts{Sessions: []board.Observed{session("new")}}).Sessions; len(got) != 1 {
		t.Errorf("%d sessions after the hook", len(got))
	}
}
