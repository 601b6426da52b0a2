package model_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
)

func TestKeysAnswerARequest(t *testing.T) {
	colour := choice("Which colour?", false, "Red", "Blue")
	checks := choice("Which checks?", true, "vet", "lint", "race")
	letters := choice("Which letter?", false, strings.Split("abcdefghijkl", "")...)
	closed := colour
	closed.OptionsOnly = true
	wordless := command("k")
	wordless.NoReason = true
	lasting := command("k")
	lasting.Lasting = "make *"
	// Each step is keys that are pressed together, once the guard is down.
	for name, c := range map[string]struct {
		ask   board.Ask
		steps []string
		want  []string
	}{
		"allow":                 {command("k"), []string{"y"}, []string{"k {true  []}"}},
		"a double tap":          {command("k"), []string{"yy"}, []string{"k {true  []}"}},
		"deny":                  {command("k"), []string{"n"}, []string{"k {false  []}"}},
		"a reason":              {command("k"), []string{"t", "why? backspace enter"}, []string{"k {false why []}"}},
		"an abandoned reason":   {command("k"), []string{"t", "no esc n"}, []string{"k {false  []}"}},
		"no reason is taken":    {wordless, []string{"t", "n"}, []string{"k {false  []}"}},
		"enter allows nothing":  {command("k"), []string{"enter"}, nil},
		"no session is offered": {command("k"), []string{"s", "e"}, nil},
		"for the session":       {lasting, []string{"s"}, []string{"k {true  []} for the session"}},
		"nor does a digit":      {command("k"), []string{"1", "0"}, nil},
		"an unmarked paste":     {command("k"), []string{"yes", "now", "say"}, nil},
		"unread":                {longCommand("k", 40), []string{"y", "j", "y"}, nil},
		"read and scrolled up":  {longCommand("k", 40), []string{"G", "g", "y"}, []string{"k {true  []}"}},
		"denied unread":         {longCommand("k", 40), []string{"n"}, []string{"k {false  []}"}},
		"an option":             {questions("k", colour), []string{"y", "3", "0", "2"}, []string{"k {true  [{[1] }]}"}},
		"own words":             {questions("k", colour), []string{"t enter", "teal enter"}, []string{"k {true  [{[] teal}]}"}},
		"only options":          {questions("k", closed), []string{"t", "1"}, []string{"k {true  [{[0] }]}"}},
		"declined":              {questions("k", colour), []string{"n"}, []string{"k {false  []}"}},
		"several choices":       {questions("k", checks), []string{"enter", "3212 t fuzz enter"}, []string{"k {true  [{[0 2] fuzz}]}"}},
		"abandoned words":       {questions("k", checks), []string{"1 t fuzz esc enter"}, []string{"k {true  [{[0] }]}"}},
		"each question guarded": {questions("k", colour, colour), []string{"11", "2"}, []string{"k {true  [{[0] } {[1] }]}"}},
		"going back": {
			questions("k", colour, checks), []string{"1", "3 backspace", "2", "enter"}, []string{"k {true  [{[1] } {[2] }]}"},
		},
		"two digits":       {questions("k", letters), []string{"G", "1", "2"}, []string{"k {true  [{[11] }]}"}},
		"one digit of two": {questions("k", letters), []string{"G", "1", "enter"}, []string{"k {true  [{[0] }]}"}},
		"options unread":   {questions("k", letters), []string{"2"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			atDesk(t, 40, 20, func(d *desk) {
				d.set("one", c.ask)
				d.keys("a")
				for _, step := range c.steps {
					d.calmly(strings.Fields(step)...)
				}
				d.hasSent(c.want...)
			})
		})
	}
}

func TestTheFooterOffersNoAnswerThatCannotBeSent(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		d.outOfReach = "one"
		d.set("one", command("first"))
		d.set("two", command("second"))
		d.shows("a read")
		d.keys("j")
		d.shows("a answer")
	})
}

func TestTheNextRequestIsOfferedUnderTheGuard(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		first, second := command("first"), command("second")
		first.Agent, second.Agent = "cart", "tax"
		d.set("one", first, second)
		d.set("two", command("third"))
		d.keys("jj")
		d.shows("a answer")
		d.keys("a", "y")
		d.shows("touch second")
		d.hasSent()
		d.calmly("y")
		d.shows("Approval sent to tax.")
		d.shows("touch first")
		for range 50 { // y is held down.
			d.keys("y")
			d.pass(30 * time.Millisecond)
		}
		d.calmly("n")
		d.shows("touch third")
		d.calmly("y")
		d.hasSent("second {true  []}", "first {false  []}", "third {true  []}")
		d.selects("tax")
	})
}

func TestTabSkipsARequest(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		d.set("one", command("first"), command("second"))
		d.set("two", command("third"))
		d.keys("a")
		for _, text := range []string{"2 of 2", "touch third", "touch first"} {
			d.calmly("tab")
			d.shows(text)
		}
		d.hasSent()
	})
}

func TestAPasteIsOnlyEverText(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		d.set("one", command("k"))
		d.calmly("a")
		d.calmly()
		d.tell(tea.PasteMsg{Content: "y"})
		d.calmly("t", "use ")
		d.tell(tea.PasteMsg{Content: "make\r\x1b[31mclean\n"})
		d.tell(tea.PasteMsg{Content: strings.Repeat("x", 10_000)})
		d.shows("too long")
		d.hasSent()
		d.calmly("enter")
		d.hasSent("k {false use make clean []}")
	})
}

func TestARequestAnsweredInThePaneLeaves(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		d.set("one", command("first"), command("second"))
		d.keys("a")
		d.calmly()
		d.set("one", command("second"))
		d.shows("touch second")
		d.keys("y")
		d.calmly()
		d.set("one")
		d.shows("no longer open")
		d.selects("one")
		d.hasSent()
	})
}

func TestALateAnswerSaysSo(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		d.set("one", command("k"))
		d.keys("a")
		d.calmly()
		d.set("one")
		d.keys("y")
		d.hasSent()
		d.shows("Nothing\n was sent")
	})
}

func TestWordsForARequestThatLeftReachNoOther(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		d.set("one", command("first"), command("second"))
		d.keys("a")
		d.calmly("t", "tr")
		d.set("one", command("second"))
		d.shows("no longer open")
		d.calmly("y")
		d.calmly("enter")
		d.shows("touch second")
		d.hasSent()
	})
}

func TestAFailureKeepsWhatWasTyped(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		d.set("one", command("k"))
		d.failure = errors.New("no route")
		d.keys("a")
		d.calmly("t", "later", "enter")
		d.shows("Cannot answer: no route.")
		d.failure = nil
		d.calmly("enter")
		d.hasSent("k {false later []}")
	})
}

func TestWhatCannotBeAnsweredSaysWhyAndOffersThePane(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		ask := command("k")
		ask.Key, ask.Why = "", "No hook waits."
		d.set("one", ask)
		d.keys("a")
		d.shows("No hook waits.")
		d.shows("touch k")
		d.calmly("y")
		d.calmly("n")
		d.calmly("enter")
		d.did("focus %1")
		d.keys("i", "a")
		d.calmly()
		d.set("one", command("k"))
		d.shows("y allow once")
		d.keys("y")
		d.hasSent()
	})
}

func TestARowWithNoRequestToReadShowsItsSummary(t *testing.T) {
	asking := newSession("lead", "%1")
	asking.State, asking.Preview = session.Blocked, "Allow: make"
	d := open(t, 20, newSession("busy", "%2"), asking)
	d.press("a")
	d.shows("Only the agent's own pane")
	d.shows("Allow: make")
	d.press("esc")
	d.send(newSession("busy", "%2"))
	d.press("a")
	d.shows("Nothing is asked here.")
}

func TestAScreenTooSmallForTheRequestAllowsNothing(t *testing.T) {
	for _, size := range [][2]int{{40, 1}, {40, 2}, {3, 40}} {
		atDesk(t, size[0], size[1], func(d *desk) {
			d.set("one", command("k"))
			d.keys("a")
			d.calmly("G", "y")
			d.hasSent()
			d.tell(tea.WindowSizeMsg{Width: 24, Height: 6})
			d.calmly("G")
			d.shows("touch k")
			d.calmly("y")
			d.hasSent("k {true  []}")
		})
	}
}
