package hookrecv

import (
	"testing"

	"muster/internal/board"
)

func TestWhichChangesToARecordAreAnnounced(t *testing.T) {
	prompt := board.Event{Kind: board.Prompted}
	stop := board.Event{Kind: board.Finished, State: board.Done}
	launch := board.Event{Kind: board.Noted, Launch: &board.Launch{RunID: "run"}}
	start := func(id string) board.Event { return board.Event{Kind: board.Started, Agent: id} }
	end := func(id string) board.Event { return board.Event{Kind: board.Finished, State: board.Done, Agent: id} }
	for name, c := range map[string]struct {
		before []board.Event
		event  board.Event
		want   bool
	}{
		"a tool call":                         {[]board.Event{prompt}, board.Event{Kind: board.Progressed}, false},
		"a request":                           {[]board.Event{prompt}, board.Event{Kind: board.Asked, State: board.Blocked}, true},
		"an exit":                             {[]board.Event{prompt}, board.Event{Kind: board.Closed}, true},
		"a turn's end":                        {[]board.Event{prompt, start("a")}, stop, true},
		"a subagent's end within the turn":    {[]board.Event{prompt, start("a")}, end("a"), false},
		"a subagent's start after the turn":   {[]board.Event{prompt, stop}, start("a"), false},
		"one of two subagents' ends after it": {[]board.Event{prompt, start("a"), start("b"), stop}, end("a"), false},
		"the last subagent's end after it":    {[]board.Event{prompt, start("a"), stop}, end("a"), true},
		"an agent's end while a run goes on":  {[]board.Event{prompt, launch, stop, start("a")}, end("a"), false},
	} {
		var record board.Record
		for _, e := range c.before {
			record.Apply(e)
		}
		before := gistOf(&record)
		record.Apply(c.event)
		if got := gistOf(&record).isNewsAfter(before); got != c.want {
			t.Errorf("%s: announced: %v", name, got)
		}
	}
}
