package codex

import (
	"slices"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/store"
)

func TestEachAnswerClosesOneEarlierRequestOfItsAgent(t *testing.T) {
	request := func(agent string, second int64) session.Request {
		return session.Request{Agent: agent, State: session.Blocked, At: time.Unix(second, 0)}
	}
	answer := func(agent string, second int64) store.Sent {
		return store.Sent{SentAnswer: board.SentAnswer{Thread: agent, At: time.Unix(second, 0)}}
	}
	lead, first, second := request("", 10), request("helper", 11), request("helper", 12)
	for name, c := range map[string]struct {
		sent []store.Sent
		left []session.Request
	}{
		"an old answer": {[]store.Sent{answer("helper", 9)}, []session.Request{lead, first, second}},
		"the lead's":    {[]store.Sent{answer("", 20)}, []session.Request{first, second}},
		"one of two":    {[]store.Sent{answer("helper", 20)}, []session.Request{lead, second}},
		"both":          {[]store.Sent{answer("helper", 20), answer("helper", 21)}, []session.Request{lead}},
	} {
		got := withoutAnswered(&session.Record{Requests: []session.Request{lead, first, second}}, c.sent)
		if !slices.Equal(got.Requests, c.left) {
			t.Errorf("%s left %+v", name, got.Requests)
		}
	}
}
