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

func TestAConversationHandedOverTwiceIsOneRowInAnyOrder(t *testing.T) {
	now := time.Now()
	holder := func(thread, from string) Observed {
		run := Run{Group: &Group{ID: thread, State: Done, UpdatedAt: now}, Ended: true}
		return Observed{Record: &Record{ID: thread, Thread: thread, ForkedFrom: from, Turn: Idle}, Runs: []Run{run}}
	}
	a, b, c := holder("a", ""), holder("b", "a"), holder("c", "b")
	c.Alive = true
	for _, sessions := range [][]Observed{{a, b, c}, {a, c, b}, {b, a, c}, {b, c, a}, {c, a, b}, {c, b, a}} {
		var ids []string
		for row := range Join(Facts{Sessions: sessions}, now).Subjects() {
			ids = append(ids, row.ID())
		}
		if got := strings.Join(ids, " "); got != "c a b c" {
			t.Errorf("from %s %s %s, the rows are %s", sessions[0].ID, sessions[1].ID, sessions[2].ID, got)
		}
	}
	a.ForkedFrom = "b"
	if cards := Join(Facts{Sessions: []Observed{a, b}}, now).Cards; len(cards) != 1 || len(cards[0].Sessions) != 1 {
		t.Error("two sessions that continue each other are not one row")
	}
}
