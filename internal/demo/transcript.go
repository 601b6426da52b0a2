package demo

import (
	"strings"
	"time"

	"muster/internal/actor"
	"muster/internal/store"
)

// call is a tool and its argument, as in "Read main.go".
type call string

func (c call) id() string { return "call_" + store.Key(string(c)) }

func (c call) tool() string {
	tool, _, _ := strings.Cut(string(c), " ")
	return tool
}

func (c call) subject() string {
	_, subject, _ := strings.Cut(string(c), " ")
	return subject
}

func (c call) input() string { return actor.JSON(`{"command":%s}`, c.subject()) }

// share returns when the i-th of n equal parts of a time begins.
func share(from, to, i, n int) int { return from + i*(to-from)/n }

// contextAfter makes up the size of a conversation of some length.
func contextAfter(length time.Duration) int { return 14_200 + 95*int(length.Seconds()) }

// transcript schedules the lines of one conversation's file.
type transcript struct {
	*player
	path   string
	format format
}

// add writes rows, and dates them.
func (t transcript) add(at int, rows ...row) {
	t.at(at, func() {
		for _, r := range rows {
			t.append(t.path, actor.JSON(`{"timestamp":%s,`, t.now.Format(time.RFC3339Nano))+string(r)+"}\n")
		}
	})
}

// size is the conversation's at a time.
func (t transcript) size(at int) int {
	return contextAfter(time.Duration(at-t.starts[t.path]) * time.Second)
}

func (t transcript) prompt(at int, text string) {
	if _, begun := t.starts[t.path]; !begun {
		t.starts[t.path] = at
	}
	t.add(at, t.format.prompt(text))
}

func (t transcript) say(at int, text string) {
	t.add(at, t.format.answer(text, t.size(at))...)
}

func (t transcript) begin(at int, c call) { t.add(at, t.format.call(c, t.size(at))...) }

// work makes one call after another.
func (t transcript) work(from, to int, calls []call) {
	for i, c := range calls {
		t.begin(share(from, to, i, len(calls)), c)
		t.add(share(from, to, i+1, len(calls)), t.format.returned(c))
	}
}
