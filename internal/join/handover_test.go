package join

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

func TestRowsOfHandedOverAndSuspendedSessions(t *testing.T) {
	now := time.Now()
	ended := []Run{{Group: &board.Group{ID: "old", State: session.Done, UpdatedAt: now}, Ended: true}}
	viewer := func(ago time.Duration) Observed {
		status := &Status{State: session.Idle, HandedTo: "j", HandedAt: now.Add(-ago)}
		return Observed{Record: &session.Record{ID: "viewer", Thread: "first", Turn: session.Done}, Alive: true, Status: status, Runs: ended}
	}
	job := Observed{
		Record: &session.Record{ID: "job", Thread: "second", ForkedFrom: "first"},
		Alive:  true, Status: &Status{State: session.Working, Detached: true, Job: "j"},
	}
	spare := Observed{Record: &session.Record{ID: "spare"}, Alive: true, Status: &Status{Detached: true, Job: "s", Spare: true}}
	gone := Observed{Record: &session.Record{ID: "gone", Thread: "first"}, Runs: ended}
	resumed := Observed{Record: &session.Record{ID: "resumed", Thread: "first", Turn: session.Idle}, Alive: true}
	suspended := Observed{
		Record: &session.Record{ID: "paused", Turn: session.Working}, Alive: true, Suspended: true,
		Runs:      []Run{{Group: &board.Group{ID: "run", State: session.Working}}},
		Delegated: Delegated{Groups: []*board.Group{{ID: "tasks", Source: board.SourceDelegated, State: session.Working}}},
	}
	for want, sessions := range map[string][]Observed{
		"job:working old:done":                            {viewer(0), spare, job},
		"job:working old:done resumed:idle":               {job, gone, resumed},
		"viewer:done old:done":                            {viewer(0)},
		"viewer:exited old:done":                          {viewer(time.Hour)},
		"paused:idle suspended run:stopped tasks:working": {suspended},
	} {
		var words []string
		for _, s := range Snapshot(Facts{Sessions: sessions}, now).Sessions() {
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
		run := Run{Group: &board.Group{ID: thread, State: session.Done, UpdatedAt: now}, Ended: true}
		return Observed{Record: &session.Record{ID: thread, Thread: thread, ForkedFrom: from, Turn: session.Idle}, Runs: []Run{run}}
	}
	a, b, c := holder("a", ""), holder("b", "a"), holder("c", "b")
	c.Alive = true
	for _, sessions := range [][]Observed{{a, b, c}, {a, c, b}, {b, a, c}, {b, c, a}, {c, a, b}, {c, b, a}} {
		var ids []string
		for row := range Snapshot(Facts{Sessions: sessions}, now).Subjects() {
			ids = append(ids, row.ID())
		}
		if got := strings.Join(ids, " "); got != "c a b c" {
			t.Errorf("from %s %s %s, the rows are %s", sessions[0].ID, sessions[1].ID, sessions[2].ID, got)
		}
	}
	a.ForkedFrom = "b"
	if cards := Snapshot(Facts{Sessions: []Observed{a, b}}, now).Cards; len(cards) != 1 || len(cards[0].Sessions) != 1 {
		t.Error("two sessions that continue each other are not one row")
	}
}
