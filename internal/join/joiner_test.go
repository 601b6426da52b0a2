package join

import (
	"reflect"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

func TestAJoinerGivesWhatAFreshJoinDoes(t *testing.T) {
	now := time.Now()
	pane := board.Pane{ID: "%1"}
	changes := map[string]func(*Facts, *Observed){
		"a hook":       func(_ *Facts, o *Observed) { o.Record = &session.Record{ID: o.ID, Turn: session.Failed, TurnAt: now} },
		"a file":       func(_ *Facts, o *Observed) { o.Name, o.Readings = "Named", 1 },
		"a status":     func(_ *Facts, o *Observed) { o.Status = &Status{State: session.Working, At: now} },
		"a suspension": func(_ *Facts, o *Observed) { o.Suspended = true },
		"an exit":      func(_ *Facts, o *Observed) { o.Alive = false },
		"a pane":       func(_ *Facts, o *Observed) { o.Pane.ID = "%2" },
		"a branch":     func(_ *Facts, o *Observed) { o.Place.Branch = "fix" },
		"a run":        func(_ *Facts, o *Observed) { o.Runs = []Run{{Group: &board.Group{ID: "run", State: session.Working}}} },
		"a group":      func(_ *Facts, o *Observed) { o.Groups = []*board.Group{{ID: "group", State: session.Working}} },
		"a task": func(_ *Facts, o *Observed) {
			o.Tasks = []*board.Agent{{ID: "task", Task: "task", State: session.Working}}
		},
		"a parent":    func(_ *Facts, o *Observed) { o.Nested = true },
		"a client":    func(_ *Facts, o *Observed) { o.Client.PID = 1 },
		"a seat":      func(f *Facts, _ *Observed) { f.Seats = map[board.Pane]board.Seat{pane: {Here: true}} },
		"a dismissal": func(f *Facts, _ *Observed) { f.Dismissed = map[string]board.Dismissal{"ended": {ID: "ended"}} },
		"a visit": func(f *Facts, _ *Observed) {
			f.Visits = map[board.Pane]board.Visit{pane: {Pane: pane, At: now.Add(time.Second)}}
		},
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			one := Observed{Record: &session.Record{ID: "one", Turn: session.Done, TurnAt: now}, Alive: true, Pane: pane,
				Place: board.Place{Path: "/b"}}
			one.Shared = true
			one.Groups = []*board.Group{{ID: "ended", State: session.Done}}
			other := Observed{Record: &session.Record{ID: "other", Turn: session.Done, TurnAt: now}, Alive: true,
				Place: board.Place{Path: "/a"}}
			var joiner Joiner
			before := joiner.Join(Facts{Sessions: []Observed{one, other}}, now)
			facts := Facts{Sessions: []Observed{one, other}}
			change(&facts, &facts.Sessions[0])
			got, want := joiner.Join(facts, now), new(Joiner).Join(facts, now)
			if reflect.DeepEqual(before, want) {
				t.Fatal("the change does not show on the board")
			}
			if !reflect.DeepEqual(got, want) {
				t.Error("the joiner missed the change")
			}
			if !got.Cards[0].Same(before.Cards[0]) {
				t.Error("the other card's row was made again")
			}
		})
	}
}

func TestCardsThatDifferInAnyFieldAreNotTheSame(t *testing.T) {
	values := []any{"text", true, &board.GitFacts{}, []*board.Session{{}}, &board.Check{}, &board.PullRequest{},
		map[string][]board.Conflict{}}
	for field := range reflect.TypeFor[board.Card]().Fields() {
		var card board.Card
		for _, value := range values {
			if reflect.TypeOf(value) == field.Type {
				reflect.ValueOf(&card).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(value))
			}
		}
		if card.Same(&board.Card{}) {
			t.Errorf("Same overlooks %s, or this test has no value for it", field.Name)
		}
	}
}
