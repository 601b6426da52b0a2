package claude

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/session"
)

func concluded(sessions []join.Observed, now time.Time) board.Snapshot {
	for _, o := range sessions {
		o.Provider = Name
	}
	return new(join.Joiner).Join(join.Facts{Sessions: conclude(sessions, now)}, now)
}

func TestRowsOfHandedOverAndSuspendedSessions(t *testing.T) {
	now := time.Now()
	ended := []join.Run{{Group: &board.Group{ID: "old", State: session.Done, UpdatedAt: now}, Ended: true}}
	viewer := func(vacated bool) join.Observed {
		status := &join.Status{State: session.Idle, Private: session.Pack(jobStatus{HandedTo: "j"})}
		return join.Observed{Record: &session.Record{ID: "viewer", Thread: "first", Turn: session.Done}, Alive: true, Vacated: vacated,
			Status: status, Runs: ended}
	}
	job := join.Observed{
		Record: &session.Record{ID: "job", Thread: "second", ForkedFrom: "first"},
		Alive:  true, Status: &join.Status{State: session.Working, Detached: true, Private: session.Pack(jobStatus{Job: "j"})},
	}
	spare := join.Observed{Record: &session.Record{ID: "spare"}, Alive: true,
		Status: &join.Status{Detached: true, Private: session.Pack(jobStatus{Job: "s", Spare: true})}}
	gone := join.Observed{Record: &session.Record{ID: "gone", Thread: "first"}, Runs: ended}
	resumed := join.Observed{Record: &session.Record{ID: "resumed", Thread: "first", Turn: session.Idle}, Alive: true}
	suspended := join.Observed{
		Record: &session.Record{ID: "paused", Turn: session.Working}, Alive: true, Suspended: true,
		Runs:      []join.Run{{Group: &board.Group{ID: "run", State: session.Working}}},
		Delegated: join.Delegated{Groups: []*board.Group{{ID: "tasks", Source: board.SourceDelegated, State: session.Working}}},
	}
	for want, sessions := range map[string][]join.Observed{
		"job:working old:done":                            {viewer(false), spare, job},
		"job:working old:done resumed:idle":               {job, gone, resumed},
		"viewer:done old:done":                            {viewer(false)},
		"viewer:exited old:done":                          {viewer(true)},
		"paused:idle suspended run:stopped tasks:working": {suspended},
	} {
		var words []string
		for _, s := range concluded(sessions, now).Sessions() {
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
	holder := func(thread, from string) join.Observed {
		run := join.Run{Group: &board.Group{ID: thread, State: session.Done, UpdatedAt: now}, Ended: true}
		return join.Observed{Record: &session.Record{ID: thread, Thread: thread, ForkedFrom: from, Turn: session.Idle},
			Runs: []join.Run{run}}
	}
	a, b, c := holder("a", ""), holder("b", "a"), holder("c", "b")
	c.Alive = true
	for _, sessions := range [][]join.Observed{{a, b, c}, {a, c, b}, {b, a, c}, {b, c, a}, {c, a, b}, {c, b, a}} {
		var ids []string
		for row := range concluded(sessions, now).Subjects() {
			ids = append(ids, row.ID())
		}
		if got := strings.Join(ids, " "); got != "c a b c" {
			t.Errorf("from %s %s %s, the rows are %s", sessions[0].ID, sessions[1].ID, sessions[2].ID, got)
		}
	}
	a.ForkedFrom = "b"
	if cards := concluded([]join.Observed{a, b}, now).Cards; len(cards) != 1 || len(cards[0].Sessions) != 1 {
		t.Error("two sessions that continue each other are not one row")
	}
}

func TestTheIdleInstantBeforeANotificationIsNotDone(t *testing.T) {
	at := time.Now()
	facts := join.Facts{Sessions: []join.Observed{{
		Alive: true, Status: &join.Status{State: session.Idle, At: at},
		Record: &session.Record{Turn: session.Done, Launches: []session.Launch{{RunID: "wf"}}},
		Runs:   []join.Run{{Ended: true, Group: &board.Group{RunID: "wf", State: session.Done}}},
	}}}
	for later, want := range map[time.Duration]session.State{10 * time.Millisecond: session.Working, time.Second: session.Done} {
		if got := concluded(facts.Sessions, at.Add(later)).Cards[0].Sessions[0].State; got != want {
			t.Errorf("after %v it is %s, want %s", later, got, want)
		}
	}
}
