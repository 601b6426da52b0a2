package model_test

import (
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/model"
)

func inState(title string, state session.State) *board.Session {
	s := newSession(title, "%"+title)
	s.State = state
	s.Unseen = state == session.Done
	s.Since = time.Now()
	return s
}

func TestTabGoesToARequestBeforeAnyResult(t *testing.T) {
	d := open(t, 30, inState("one", session.Done), inState("two", session.Done), inState("three", session.Blocked))
	for _, next := range []string{"three", "one", "two", "three"} {
		d.press("tab")
		d.selects(next)
	}
}

func TestReadingAResultMarksOnlyThatOneAndShowsEarlierTurns(t *testing.T) {
	d := openWith(t, 20, func(m *model.Model) {
		m.ReadEarlier = func(board.Subject) []board.Turn {
			return []board.Turn{{Prompt: "Sum it up", Result: "The long summary."}}
		}
	}, inState("one", session.Done), inState("two", session.Done))
	d.press("i")
	d.until("marked it", func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		return len(d.calls) > 0 && !strings.Contains(strings.Join(d.calls, ""), "two") && d.calls[0] == "seen [one]"
	})
	d.hides("The long summary.")
	d.press("e")
	d.shows("The long summary.")
}

func TestOnlyALongPlanZoomsThePane(t *testing.T) {
	for steps, zooms := range map[int]bool{2: false, 40: true} {
		atDesk(t, 40, 20, func(d *desk) {
			plan := command("k")
			plan.Text = ""
			plan.Plan = strings.Repeat("1. A step\n", steps)
			d.set("one", plan)
			d.keys("a")
			d.pass(time.Second)
			if d.zoomed.Load() != zooms {
				t.Errorf("with %d steps the zoom is %t", steps, !zooms)
			}
			d.keys("esc")
			if d.zoomed.Load() {
				t.Error("the zoom stays")
			}
		})
	}
}

func TestAStandInHasNoRowAndTabReachesItsGroup(t *testing.T) {
	asking := group("export", session.Waiting)
	asking.Source = board.SourceDelegated
	standIn := newSession("thread mine", "", asking)
	standIn.State = session.Exited
	standIn.StandIn = true
	d := open(t, 20, newSession("busy", "%1"), standIn)
	d.press("tab")
	d.selects("export")
	d.hides("thread mine")
}
