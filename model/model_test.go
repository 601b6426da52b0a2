package model_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/teatest/v2"

	"muster/internal/board"
	"muster/model"
	"muster/view"
)

// dashboard is the real model in a real program, with a world that only takes notes.
type dashboard struct {
	t *testing.T
	*model.Model
	program *teatest.TestModel
	frame   atomic.Pointer[string]

	mu      sync.Mutex
	calls   []string
	refusal error
}

func (d *dashboard) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	_, cmd := d.Model.Update(msg)
	d.frame.Store(new(ansi.Strip(d.View().Content)))
	return d, cmd
}

func (d *dashboard) note(call string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls = append(d.calls, call)
	return d.refusal
}

func (d *dashboard) Focus(s *board.Session) error        { return d.note("focus " + s.Pane) }
func (d *dashboard) Dismiss(all []board.Dismissal) error { return d.note(fmt.Sprint("dismiss ", all)) }
func (d *dashboard) Restore(all []board.Dismissal) error { return d.note(fmt.Sprint("restore ", all)) }

func (d *dashboard) Stop(tasks []string) error { return d.note(fmt.Sprint("stop ", tasks)) }
func (d *dashboard) Open(a *board.Agent) error { return d.note("open " + a.Task) }

func open(t *testing.T, height int, sessions ...*board.Session) *dashboard {
	d := &dashboard{t: t}
	d.frame.Store(new(""))
	d.Model = model.New(d, view.NewTheme(false), time.Now)
	d.program = teatest.NewTestModel(t, d, teatest.WithInitialTermSize(40, height))
	t.Cleanup(func() {
		d.program.Send(tea.KeyPressMsg{Code: 'c', Mod: tea.ModCtrl})
		d.program.WaitFinished(t, teatest.WithFinalTimeout(time.Minute))
	})
	d.show(sessions...)
	d.sees("muster")
	return d
}

func (d *dashboard) show(sessions ...*board.Session) {
	b := board.Snapshot{Version: board.Version}
	if len(sessions) > 0 {
		b.Cards = []*board.Card{{Name: "shop", Sessions: sessions}}
	}
	d.program.Send(b)
}

func (d *dashboard) press(keys ...string) {
	named := map[string]rune{"space": tea.KeySpace, "enter": tea.KeyEnter, "pgdown": tea.KeyPgDown, "tab": tea.KeyTab, "esc": tea.KeyEscape, "backspace": tea.KeyBackspace}
	for _, k := range keys {
		if code, ok := named[k]; ok {
			d.program.Send(tea.KeyPressMsg{Code: code})
		} else {
			d.program.Type(k)
		}
	}
}

func (d *dashboard) until(what string, holds func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("never %s:\n%s", what, *d.frame.Load())
		}
	}
}

func (d *dashboard) sees(text string) {
	d.t.Helper()
	d.until("showed "+text, func() bool { return strings.Contains(*d.frame.Load(), text) })
}

func (d *dashboard) loses(text string) {
	d.t.Helper()
	d.until("lost "+text, func() bool { return !strings.Contains(*d.frame.Load(), text) })
}

func (d *dashboard) at(label string) {
	d.t.Helper()
	d.until("selected "+label, func() bool {
		_, rest, _ := strings.Cut(*d.frame.Load(), "▌")
		line, _, _ := strings.Cut(rest, "\n")
		return strings.Contains(line, label)
	})
}

func (d *dashboard) did(calls ...string) {
	d.t.Helper()
	d.until(fmt.Sprint("did ", calls), func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		return slices.Equal(d.calls, calls)
	})
}

func group(name string, state board.State, labels ...string) *board.Group {
	w := &board.Group{ID: name, Revision: "1", Source: "claude", Name: name, State: state}
	for _, label := range labels {
		w.Agents = append(w.Agents, &board.Agent{ID: label, Label: label, State: state})
	}
	return w
}

func session(title, pane string, groups ...*board.Group) *board.Session {
	return &board.Session{ID: title, Provider: board.Claude, Title: title, State: board.Working, Pane: pane, Groups: groups}
}

func TestAGroupClosesWhenItEndsUnlessToggled(t *testing.T) {
	d := open(t, 24, session("lead", "%1", group("one", board.Working, "alpha"), group("two", board.Working, "beta")))
	d.press("j", "j", "space")
	d.loses("alpha")
	d.at("one")
	d.press("l")
	d.sees("alpha")
	d.show(session("lead", "%1", group("one", board.Done, "alpha"), group("two", board.Done, "beta")))
	d.loses("beta")
	d.sees("alpha")
	d.press("h")
	d.loses("alpha")
}

func TestTheCursorFollowsItsRow(t *testing.T) {
	d := open(t, 24, session("lead", "%1", group("one", board.Working, "alpha", "beta", "gamma")))
	d.press("j", "j", "j")
	d.at("beta")
	d.show(session("new", "%2"), session("lead", "%1", group("one", board.Working, "early", "alpha", "beta", "gamma")))
	d.sees("early")
	d.at("beta")
	d.show(session("lead", "%1", group("one", board.Working, "alpha", "gamma")))
	d.at("gamma")
	d.show(session("lead", "%1", group("one", board.Done, "alpha", "gamma")), session("new", "%2"))
	d.at("one")
}

func TestEnterFocusesTheParentsPane(t *testing.T) {
	gone := session("gone", "", group("two", board.Stopped))
	gone.State = board.Exited
	d := open(t, 24, session("lead", "%7", group("one", board.Working, "alpha")), session("adrift", ""), gone)
	d.press("j", "enter")
	d.did("focus %7")
	d.press("j", "enter")
	d.did("focus %7", "focus %7")
	d.press("j", "enter")
	d.sees("no pane")
	d.press("G", "enter")
	d.sees("Its pane has gone")
	d.did("focus %7", "focus %7")
}

func TestAFailedEffectIsReported(t *testing.T) {
	d := open(t, 24, session("lead", "%7"))
	d.refusal = errors.New("its pane has gone")
	d.press("enter")
	d.sees("Cannot focus: its pane has gone.")
	d.press("j")
	d.loses("Cannot")
}

func TestDismissAndUndo(t *testing.T) {
	d := open(t, 24, session("lead", "%1", group("live", board.Working), group("old", board.Done), group("bad", board.Failed)))
	d.press("d")
	d.sees("keeps its row")
	d.press("j", "d")
	d.sees("Dismissed live")
	d.press("D")
	d.sees("Dismissed 2 groups")
	d.press("u")
	d.did("dismiss [{live 1}]", "dismiss [{old 1} {bad 1}]", "restore [{old 1} {bad 1}]")
	d.press("u", "u")
	d.sees("Nothing to undo")
}

func TestScrollingAndCounts(t *testing.T) {
	var labels []string
	for i := range 60 {
		labels = append(labels, fmt.Sprintf("file-%02d", i))
	}
	w := group("sweep", board.Working, labels...)
	for _, a := range w.Agents[:30] {
		a.State = board.Done
	}
	d := open(t, 14, session("lead", "%1", w))
	d.sees("more")
	d.press("G")
	d.at("file-59")
	d.press("g", "j", "j")
	d.at("30 done")
	d.press("space", "j")
	d.at("file-00")
	d.press("pgdown")
	d.at("file-10")
	d.loses("shop")
}

func TestHelpAndTheEmptyState(t *testing.T) {
	d := open(t, 12)
	d.sees("muster install")
	d.press("?")
	d.sees("page down")
	d.press("G")
	d.sees("retried")
	d.press("q")
	d.sees("No agents yet")
}

func TestStopAsksFirstAndEnterOpensATask(t *testing.T) {
	w := group("feature", board.Working, "analyst", "executor")
	w.Source, w.Active = board.SourceDelegated, []string{"t1", "t2"}
	w.Agents[0].Task, w.Agents[0].Active = "t1", []string{"t1"}
	d := open(t, 24, session("lead", "%1", w, group("native", board.Working)))
	d.press("j", "x")
	d.sees("Stop 2 tasks?")
	d.press("j")
	d.loses("Stop 2")
	d.at("feature")
	d.press("x", "y")
	d.did("stop [t1 t2]")
	d.sees("Stopped 2 tasks")
	d.press("j", "x", "y")
	d.sees("Stopped 1 task")
	d.press("enter")
	d.did("stop [t1 t2]", "stop [t1]", "open t1")
	d.press("G", "x")
	d.sees("Claude runs this workflow")
}

func TestFilter(t *testing.T) {
	codex := session("invoices", "%2")
	codex.Provider, codex.State = board.Codex, board.Blocked
	d := open(t, 24, session("lead", "%1", group("one", board.Done, "alpha", "beta")), codex)
	for _, test := range []struct{ filter, shown, hidden string }{
		{"BET", "beta", "alpha"}, {"codex", "invoices", "lead"}, {"blocked", "invoices", "lead"}, {"shop done", "one", "invoices"}, {"quit", "Nothing matches", "shop"},
	} {
		d.press("/", test.filter+"x", "backspace", "enter")
		d.sees("/" + test.filter + "  esc")
		d.sees(test.shown)
		d.loses(test.hidden)
		d.press("esc")
		d.sees("? help")
	}
}

func TestTabGoesToWhoeverWaitedLongest(t *testing.T) {
	rows := []*board.Session{session("busy", "%1"), session("unseen", "%2"), session("recent", "%3"), session("oldest", "%4")}
	rows[1].State, rows[1].Unseen = board.Done, true
	rows[2].State, rows[2].Since = board.Blocked, time.Now()
	rows[3].State, rows[3].Since = board.Waiting, time.Now().Add(-time.Hour)
	d := open(t, 24, rows...)
	for _, title := range []string{"oldest", "recent", "unseen", "oldest"} {
		d.press("tab")
		d.at(title)
	}
	d.show(rows[0])
	d.press("tab")
	d.sees("Nobody needs you")
}

func TestMouse(t *testing.T) {
	d := open(t, 12, session("lead", "%1", group("one", board.Working, "alpha", "beta", "gamma", "delta")))
	const groupLine, alphaLine = 4, 6
	click := func(x, y int) { d.program.Send(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft}) }
	click(20, alphaLine)
	d.at("alpha")
	click(20, alphaLine)
	d.did("focus %1")
	click(5, groupLine)
	d.loses("alpha")
	click(5, groupLine)
	d.sees("alpha")
	d.program.Send(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
	d.sees("↑ 3 more")
	d.did("focus %1")
}

func TestARemoteRowDoesNothingHere(t *testing.T) {
	w := group("one", board.Working, "alpha")
	w.Agents[0].Task, w.Agents[0].Active = "t", []string{"t"}
	d := open(t, 24)
	d.program.Send(board.Snapshot{Version: board.Version, Cards: []*board.Card{{Host: "box", Sessions: []*board.Session{session("lead", "%1", w)}}}})
	d.press("G", "enter")
	d.sees("runs on box")
	d.press("x", "y", "d")
	d.did("dismiss [{one 1}]")
}
