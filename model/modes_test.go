package model_test

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
	"muster/model"
	"muster/test/stage"
	"muster/view"
)

func TestHelpAndTheEmptyState(t *testing.T) {
	d := open(t, 12)
	d.shows("muster install")
	d.press("?")
	d.shows("past sessions")
	d.press("G")
	d.shows("retried")
	d.press("q")
	d.shows("No agents yet")
}

func TestStopAsksFirstAndEnterOpensATask(t *testing.T) {
	g := group("feature", session.Working, "analyst", "executor")
	g.Source = board.SourceDelegated
	g.Active = []string{"t1", "t2"}
	g.Tasks = []string{"t0", "t1", "t2"}
	g.Agents[0].Task = "t1"
	g.Agents[0].Active = []string{"t1"}
	d := open(t, 24, newSession("lead", "%1", g, group("native", session.Working)))
	d.press("j", "x")
	d.shows("Stop 2 tasks?")
	d.press("j")
	d.hides("Stop 2")
	d.selects("feature")
	d.press("x", "y")
	d.did("stop [t0 t1 t2]")
	d.shows("Stopped 2 tasks")
	d.press("j", "x", "y")
	d.shows("Stopped 1 task")
	d.press("enter")
	d.did("stop [t0 t1 t2]", "stop [t1]", "open t1")
	d.press("G", "x")
	d.shows("Claude runs this workflow")
}

func TestFilter(t *testing.T) {
	codex := newSession("invoices", "%2")
	codex.Provider = stage.Codex
	codex.State = session.Blocked
	d := open(t, 24, newSession("lead", "%1", group("one", session.Done, "alpha", "beta")), codex)
	for _, test := range []struct{ filter, shown, hidden string }{
		{"BET", "beta", "alpha"},
		{"codex", "invoices", "lead"},
		{"blocked", "invoices", "lead"},
		{"shop done", "one", "invoices"},
		{"quit", "Nothing matches", "shop"},
	} {
		d.press("/", test.filter+"x", "backspace", "enter")
		d.shows("/" + test.filter + "  esc")
		d.shows(test.shown)
		d.hides(test.hidden)
		d.press("esc")
		d.shows("i detail")
	}
}

func TestYAgreesOnlyToAQuestionOnTheScreen(t *testing.T) {
	g := group("feature", session.Working)
	g.Source = board.SourceDelegated
	g.Active = []string{"t1"}
	g.Tasks = g.Active
	card := &board.Card{Sessions: []*board.Session{newSession("lead", "%1", g)}}
	snapshot := board.Snapshot{Version: board.Version, Cards: []*board.Card{card}}
	for name, test := range map[string]struct {
		between tea.Msg
		wait    time.Duration
		agrees  bool
	}{
		"after a snapshot":      {between: snapshot, wait: time.Second, agrees: true},
		"after a minute":        {between: snapshot, wait: time.Minute},
		"after another message": {between: model.Say("Something else.")},
		"after a click":         {between: tea.MouseClickMsg{Button: tea.MouseLeft}},
	} {
		t.Run(name, func(t *testing.T) {
			now := time.Now()
			m := model.New(nil, view.NewTheme(false), func() time.Time { return now })
			m.Update(tea.WindowSizeMsg{Width: 40, Height: 24})
			m.Update(snapshot)
			m.Update(tea.KeyPressMsg{Code: 'j'})
			m.Update(tea.KeyPressMsg{Code: 'x'})
			m.Update(test.between)
			now = now.Add(test.wait)
			m.Update(tea.KeyPressMsg{Code: 'y'})
			if frame := m.View().Content; strings.Contains(frame, "Stopping.") != test.agrees {
				t.Errorf("y should agree: %v\n%s", test.agrees, frame)
			}
		})
	}
}

func TestTheHelpScrollsAndOutlastsASnapshot(t *testing.T) {
	d := open(t, 12, newSession("lead", "%1"))
	d.press("?", "j", "j", "k")
	d.shows("↑ 1 more")
	d.send(newSession("other", "%2"))
	d.program.Send(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
	d.shows("↑ 4 more")
	d.press("pgdown")
	d.shows("↑ 12 more")
	d.press("x")
	d.selects("other")
}

func TestOtherKeysStillWorkWhileFiltering(t *testing.T) {
	d := open(t, 24, newSession("first job", "%1"), newSession("second job", "%2"), newSession("third", "%3"))
	d.press("/", "jo")
	d.program.Send(tea.PasteMsg{Content: "b\x1b[31m"})
	d.program.Send(tea.KeyPressMsg{Code: tea.KeyDown})
	d.selects("second job")
	d.shows("/job_")
	d.hides("third")
}
