package board

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestRowsOfHandedOverAndSuspendedSessions(t *testing.T) {
	now := time.Now()
	ended := []Run{{Group: &Group{ID: "old", State: Done, UpdatedAt: now}, Ended: true}}
	viewer := func(ago time.Duration) Observed {
		status := &Status{State: Idle, HandedTo: "j", HandedAt: now.Add(-ago)}
		return Observed{Record: &Record{ID: "viewer", Thread: "first", Turn: Done}, Alive: true, Status: status, Runs: ended}
	}
	job := Observed{
		Record: &Record{ID: "job", Thread: "second", ForkedFrom: "first"},
		Alive:  true, Status: &Status{State: Working, Detached: true, Job: "j"},
	}
	spare := Observed{Record: &Record{ID: "spare"}, Alive: true, Status: &Status{Detached: true, Job: "s", Spare: true}}
	gone := Observed{Record: &Record{ID: "gone", Thread: "first"}, Runs: ended}
	resumed := Observed{Record: &Record{ID: "resumed", Thread: "first", Turn: Idle}, Alive: true}
	suspended := Observed{
		Record: &Record{ID: "paused", Turn: Working}, Alive: true, Suspended: true,
		Runs:      []Run{{Group: &Group{ID: "run", State: Working}}},
		Delegated: Delegated{Groups: []*Group{{ID: "tasks", Source: SourceDelegated, State: Working}}},
	}
	for want, sessions := range map[string][]Observed{
		"job:working old:done":                            {viewer(0), spare, job},
		"job:working old:done resumed:idle":               {job, gone, resumed},
		"viewer:done old:done":                            {viewer(0)},
		"viewer:exited old:done":                          {viewer(time.Hour)},
		"paused:idle suspended run:stopped tasks:working": {suspended},
	} {
		var words []string
		for _, s := range Join(Facts{Sessions: sessions}, now).Sessions() {
			words = append(words, strings.TrimSpace(fmt.Sprintf("%s:%s %s", s.ID, s.State, s.Note)))
			for _, g := range s.Groups {
				words = append(words, fmt.Sprintf("%s:%s", g.ID, g.State))
			}
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
