package indexer

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/join"
	"muster/internal/session"
	"muster/internal/store"
)

func TestOnlyASessionAtRestIsReadLessOften(t *testing.T) {
	cases := map[string]struct {
		record session.Record
		// hooks means that each check finds a new record.
		hooks    bool
		readings int
	}{
		"at rest": {record: session.Record{Turn: session.Done}, readings: 5},
		"working": {record: session.Record{Turn: session.Working}, readings: 20},
		"asking":  {record: session.Record{Turn: session.Done, Requests: []session.Request{{}}}, readings: 20},
		"with subagents": {
			record: session.Record{Turn: session.Done, Subagents: []session.Subagent{{State: session.Working}}}, readings: 20,
		},
		"heard from": {record: session.Record{Turn: session.Done}, hooks: true, readings: 20},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				x := fixture{}.indexer()
				session := join.Observed{Record: &c.record, Alive: true, Hooked: true}
				checkFor := func(seconds int) (readings int) {
					for range seconds {
						time.Sleep(time.Second)
						if c.hooks {
							session.Record = new(c.record)
						}
						readings = x.Index(join.Facts{Check: true, Sessions: []join.Observed{session}}).Sessions[0].Readings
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
type oneSession struct{ join.Observed }

func (oneSession) Dir() string   { return "/sessions" }
func (oneSession) Forget(string) {}

func (d oneSession) Refresh(hooked []join.Observed, _ bool) []join.Observed {
	if slices.ContainsFunc(hooked, func(o join.Observed) bool { return o.ID == d.ID }) {
		return nil
	}
	return []join.Observed{d.Observed}
}

// A session's first hook also sweeps, so one report can bring a record and drop another.
func TestAFirstHookDoublesNoRowThoughAnotherRecordGoes(t *testing.T) {
	session := func(id string) join.Observed { return join.Observed{Record: &session.Record{ID: id}, Alive: true} }
	x := New(store.Store{Root: os.DevNull}, nil)
	x.discoveries = []*discovery{{Discovery: oneSession{session("new")}}}
	if got := x.Index(join.Facts{Check: true, Sessions: []join.Observed{session("old")}}).Sessions; len(got) != 2 {
		t.Fatalf("%d sessions before the hook", len(got))
	}
	if got := x.Index(join.Facts{Sessions: []join.Observed{session("new")}}).Sessions; len(got) != 1 {
		t.Errorf("%d sessions after the hook", len(got))
	}
}
