package codex

import (
	"slices"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/store"
)

func TestEachAnswerClosesOneEarlierRequestOfItsAgent(t *testing.T) {
	request := func(agent string, second int64) board.Request {
		return board.Request{Agent: agent, State: board.Blocked, At: time.Unix(second, 0)}
	}
	answer := func(agent string, second int64) store.Sent {
		return store.Sent{SentAnswer: board.SentAnswer{Thread: agent, At: time.Unix(second, 0)}}
	}
	lead, first, second := request("", 10), request("helper", 11), request("helper", 12)
	for name, c := range map[string]struct {
		sent []store.Sent
		left []board.Request
	}{
		"an old answer": {[]store.Sent{answer("helper", 9)}, []board.Request{lead, first, second}},
		"the lead's":    {[]store.Sent{answer("", 20)}, []board.Request{first, second}},
		"one of two":    {[]store.Sent{answer("helper", 20)}, []board.Request{lead, second}},
		"both":          {[]store.Sent{answer("helper", 20), answer("helper", 21)}, []board.Request{lead}},
	} {
		got := withoutAnswered(&board.Record{Requests: []board.Request{lead, first, second}}, c.sent)
		if !slices.Equal(got.Requests, c.left) {
			t.Errorf("%s left %+v", name, got.Requests)
		}
	}
}
