package hookrecv

import (
	"testing"

	"muster/internal/session"
)

func TestWhichChangesToARecordAreAnnounced(t *testing.T) {
	prompt := session.Event{Kind: session.Prompted}
	stop := session.Event{Kind: session.Finished, State: session.Done}
	launch := session.Event{Kind: session.Noted, Launch: &session.Launch{RunID: "run"}}
	start := func(id string) session.Event { return session.Event{Kind: session.Started, Agent: id} }
	end := func(id string) session.Event {
		return session.Event{Kind: session.Finished, State: session.Done, Agent: id}
	}
	for name, c := range map[string]struct {
		before []session.Event
		event  session.Event
		want   bool
	}{
		"a tool call":                         {[]session.Event{prompt}, session.Event{Kind: session.Progressed}, false},
		"a request":                           {[]session.Event{prompt}, session.Event{Kind: session.Asked, State: session.Blocked}, true},
		"an exit":                             {[]session.Event{prompt}, session.Event{Kind: session.Closed}, true},
		"a turn's end":                        {[]session.Event{prompt, start("a")}, stop, true},
		"a subagent's end within the turn":    {[]session.Event{prompt, start("a")}, end("a"), false},
		"a subagent's start after the turn":   {[]session.Event{prompt, stop}, start("a"), false},
		"one of two subagents' ends after it": {[]session.Event{prompt, start("a"), start("b"), stop}, end("a"), false},
		"the last subagent's end after it":    {[]session.Event{prompt, start("a"), stop}, end("a"), true},
		"an agent's end while a run goes on":  {[]session.Event{prompt, launch, stop, start("a")}, end("a"), false},
	} {
		var record session.Record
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
