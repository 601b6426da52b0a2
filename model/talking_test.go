package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/exp/golden"

	"muster/internal/board"
	"muster/internal/session"
)

// talker notes what is said to which conversation.
type talker struct {
	reply board.Delivery
	heard []string
}

func (k *talker) Send(s board.Subject, prompt string) board.Delivery {
	k.heard = append(k.heard, s.Session.Thread+": "+prompt)
	return k.reply
}

func (*talker) Interrupts(*board.Session) bool { return true }

func (k *talker) Interrupt(s *board.Session) error {
	k.heard = append(k.heard, s.Thread+" is interrupted")
	return nil
}

// seat shows sessions, each given as its id, a slash and its thread.
func (d *desk) seat(state session.State, rows ...string) {
	card := &board.Card{Name: "shop"}
	for i, row := range rows {
		id, thread, _ := strings.Cut(row, "/")
		s := newSession(id, fmt.Sprint("%", i))
		s.Thread, s.State = thread, state
		card.Sessions = append(card.Sessions, s)
	}
	d.tell(board.Snapshot{Version: board.Version, Cards: []*board.Card{card}})
}

func atTalker(t *testing.T, width int, test func(*desk, *talker)) {
	atLauncher(t, width, func(d *desk, _ *launcher) {
		k := &talker{reply: board.Delivery{Outcome: board.Sent}}
		d.Talker = k
		d.ReadDetail = func(board.Subject) board.Detail {
			return board.Detail{Account: board.Account{Result: "The export is in `csv.go`.\n\nShould I also add the currency column?"}}
		}
		d.seat(session.Done, "one/first", "two/second")
		test(d, k)
	})
}

func TestAPromptGoesToTheConversationThatWasShown(t *testing.T) {
	for name, rows := range map[string][]string{
		"the rows moved": {"two/second", "one/first"}, "the pane changed threads": {"one/third"}, "the row went": {"two/second"},
	} {
		atTalker(t, 40, func(d *desk, k *talker) {
			d.keys("r", "Yes")
			d.seat(session.Done, rows...)
			d.keys("enter")
			if fmt.Sprint(k.heard) != "[first: Yes]" {
				t.Errorf("after %s: %q", name, k.heard)
			}
		})
	}
}

func TestADraftLastsUntilItIsSent(t *testing.T) {
	atTalker(t, 40, func(d *desk, k *talker) {
		k.reply = board.Delivery{Outcome: board.Refused, Reason: "it is away"}
		d.keys("r", "Yes", "esc", "r", ", do", "enter", "esc")
		k.reply = board.Delivery{Outcome: board.Queued}
		d.keys("r", "enter", "r", "More", "enter")
		if fmt.Sprint(k.heard) != "[first: Yes, do first: Yes, do first: More]" {
			t.Errorf("%q", k.heard)
		}
	})
}

func TestAnInterruptWaitsForAYes(t *testing.T) {
	for keys, want := range map[string]int{"xn": 0, "xy": 1} {
		atTalker(t, 40, func(d *desk, k *talker) {
			d.seat(session.Working, "one/first")
			d.keys(keys)
			if len(k.heard) != want {
				t.Errorf("after %s: %q", keys, k.heard)
			}
		})
	}
}

func TestFormsThatSendAPrompt(t *testing.T) {
	t.Chdir("..")
	for _, width := range []int{24, 40, 120} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			var frame string
			atTalker(t, width, func(d *desk, k *talker) {
				k.reply = board.Delivery{Outcome: board.Refused, Reason: "gemini takes a prompt only in its pane", Buffered: true}
				d.keys("r", "Yes, and put it last", "enter")
				frame = *d.frame.Load()
			})
			golden.RequireEqual(t, frame+"\n")
		})
	}
}
