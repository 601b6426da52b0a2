package model_test

import (
	"strings"
	"testing"
	"time"

	"muster/internal/session"
)

func TestRowsBelowAWorkingGroupDoNotBounce(t *testing.T) {
	// Each case begins just after one of three agents has ended and given up its preview's line.
	cases := map[string]struct {
		then  func(*desk)
		moved int
	}{
		"at once":              {func(*desk) {}, 0},
		"a moment later":       {func(d *desk) { d.pass(1500 * time.Millisecond) }, 0},
		"when the next starts": {func(d *desk) { d.showRun(session.Working, 0); d.pass(time.Minute) }, 0},
		"when another ends":    {func(d *desk) { d.showRun(session.Working, 2) }, 0},
		"when another asks":    {func(d *desk) { d.showRun(session.Blocked, 1) }, 0},
		"when none follows":    {func(d *desk) { d.pass(3 * time.Second) }, -1},
		"when the user folds":  {func(d *desk) { d.keys("j", "h") }, -6},
		"when the group ends":  {func(d *desk) { d.showRun(session.Done, 3) }, -6},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			atDesk(t, 40, 30, func(d *desk) {
				d.showRun(session.Working, 0)
				d.pass(time.Minute)
				before := d.lineOf("two")
				d.showRun(session.Working, 1)
				c.then(d)
				if moved := d.lineOf("two") - before; moved != c.moved {
					t.Errorf("the row below moved by %d, want %d:\n%s", moved, c.moved, *d.frame.Load())
				}
			})
		})
	}
}

// showRun sends a board whose first session has a group of three agents, of which some are done.
func (d *desk) showRun(state session.State, done int) {
	run := group("run", state, "a", "b", "c")
	for _, agent := range run.Agents {
		agent.Preview = "Bash make"
	}
	for _, agent := range run.Agents[:done] {
		agent.State = session.Done
	}
	d.showSessions(newSession("one", "%1", run), newSession("two", "%2"))
}

func (d *desk) lineOf(text string) int {
	above, _, _ := strings.Cut(*d.frame.Load(), text)
	return strings.Count(above, "\n")
}
