package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
)

func (d *desk) showSessions(sessions ...*board.Session) {
	d.tell(board.Snapshot{Version: board.Version, Cards: []*board.Card{{Name: "shop", Sessions: sessions}}})
}

func (d *desk) wheel(button tea.MouseButton, notches int) {
	for range notches {
		d.tell(tea.MouseWheelMsg{Button: button})
	}
}

// keepsInPlace fails unless a text is on the same line after a change as before it.
func (d *desk) keepsInPlace(text string, change func()) {
	d.t.Helper()
	d.shows(text)
	before, line := *d.frame.Load(), d.lineOf(text)
	change()
	if d.lineOf(text) != line {
		d.t.Errorf("%s moved from:\n%s\nto:\n%s", text, before, *d.frame.Load())
	}
}

func TestWhatIsInSightStaysInPlace(t *testing.T) {
	all := crowd(60)
	withRowAt := func(index int) []*board.Session {
		return slices.Insert(slices.Clone(all), index, newSession("new", "%99"))
	}
	cases := map[string]struct {
		width int
		test  func(*desk)
	}{
		"when a row comes above the cursor": {40, func(d *desk) {
			d.keys(strings.Repeat("j", 30), "kkkkk")
			d.keepsInPlace("job-25", func() { d.showSessions(withRowAt(5)...) })
		}},
		"when a row comes between the cursor and where the wheel went": {40, func(d *desk) {
			d.wheel(tea.MouseWheelDown, 7)
			d.keepsInPlace("job-25", func() { d.showSessions(withRowAt(5)...) })
		}},
		"when the wheel has left the cursor at the edge": {40, func(d *desk) {
			d.keys("jjjjj")
			d.wheel(tea.MouseWheelDown, 2)
			d.keepsInPlace("job-10", func() { d.showSessions(all...) })
		}},
		"after the help": {40, func(d *desk) {
			d.keys("G", "kkkkkkkk")
			d.keepsInPlace("job-55", func() { d.keys("?", "?") })
		}},
		"after a page that covered the panel": {120, func(d *desk) {
			d.keys("G", "kkkkkkkk")
			d.keepsInPlace("job-55", func() { d.keys("i"); d.showSessions(all...); d.keys("q") })
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			atDesk(t, c.width, 24, func(d *desk) {
				d.showSessions(all...)
				c.test(d)
			})
		})
	}
}

func TestTheCursorStaysInSightOnceAKeyHasMovedIt(t *testing.T) {
	atDesk(t, 40, 12, func(d *desk) {
		all := crowd(40)
		d.showSessions(all[20:]...)
		d.wheel(tea.MouseWheelDown, 2)
		d.keys("j")
		d.showSessions(all...)
		d.selects("job-21")
	})
}

// showSweep sends a large group of which the agents from first to last are done.
func (d *desk) showSweep(first, last int) {
	var labels []string
	for i := range 30 {
		labels = append(labels, fmt.Sprintf("file-%02d", i))
	}
	sweep := group("sweep", session.Working, labels...)
	for _, agent := range sweep.Agents[first : last+1] {
		agent.State = session.Done
	}
	d.showSessions(newSession("one", "%1", sweep))
}

func TestACountThatGrowsKeepsItsFoldAndTheCursor(t *testing.T) {
	cases := map[string]struct{ keys, want string }{
		"on the count":           {"jjj", "6 done"},
		"inside it":              {"jjjljj", "file-02"},
		"on an agent that joins": {"jjjj", "6 done"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			atDesk(t, 40, 30, func(d *desk) {
				d.showSweep(1, 4)
				d.keys(c.keys)
				d.showSweep(0, 5)
				d.selects(c.want)
			})
		})
	}
}

func TestTheHelpNamesItsOwnKeysUnderAFilter(t *testing.T) {
	atDesk(t, 40, 24, func(d *desk) {
		d.keys("/one", "enter", "?")
		d.shows("? close")
		d.keys("?")
		d.shows("/one")
	})
}

func TestTheEndOfALongFilterIsSeenAsItIsTyped(t *testing.T) {
	atDesk(t, 24, 12, func(d *desk) {
		d.keys("/translate every invoice template")
		d.shows("template_")
	})
}

func TestStopSaysWhyItStopsNothing(t *testing.T) {
	feature := group("feature", session.Working, "executor")
	feature.Source, feature.Active = board.SourceDelegated, []string{"t1"}
	withTask := newSession("one", "%1")
	withTask.Subagents = []*board.Agent{{ID: "t1", Task: "t1", State: session.Working, Active: []string{"t1"}}}
	cases := map[string]struct {
		session    *board.Session
		keys, want string
	}{
		"above a group":   {newSession("one", "%1", feature), "x", "Select the group or task"},
		"above a task":    {withTask, "x", "Select the group or task"},
		"a folded card":   {withTask, "zx", "Select the group or task"},
		"a plain session": {newSession("one", "%1"), "x", "Only its pane can interrupt"},
		"an ended run":    {newSession("one", "%1", group("run", session.Done, "a")), "jx", "Nothing is running"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			atDesk(t, 80, 24, func(d *desk) {
				d.showSessions(c.session)
				d.keys(c.keys)
				d.shows(c.want)
			})
		})
	}
}

func TestAPageOffersWhatItsRowDoes(t *testing.T) {
	atDesk(t, 80, 24, func(d *desk) {
		d.outOfReach = "one"
		d.set("one", command("a"))
		d.keys("i")
		d.shows("a read")
		lead := newSession("one", "%1")
		lead.Subagents = []*board.Agent{{ID: "t1", Task: "t1", State: session.Done, Branch: "muster/unchanged"}}
		d.showSessions(lead)
		d.keys("qji")
		d.shows("↵ open")
		d.hides("v diff")
	})
}

func TestAFormNamesItsCardAsTheBoardDoes(t *testing.T) {
	atDesk(t, 40, 24, func(d *desk) {
		card := &board.Card{Name: "app", Label: "shop/hotfix", Sessions: []*board.Session{in(session.Blocked, newSession("one", "%1"))}}
		d.tell(board.Snapshot{Version: board.Version, Cards: []*board.Card{card}})
		d.keys("a")
		d.shows("esc back")
		d.shows("shop/hotfix")
	})
}
