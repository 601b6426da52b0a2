package model_test

import (
	"cmp"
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
	"muster/internal/session"
	"muster/model"
	"muster/test/stage"
	"muster/view"
)

// dashboard is the real model in a real program, with a world that only takes notes.
type dashboard struct {
	zoomed atomic.Bool
	t      *testing.T
	*model.Model
	program *teatest.TestModel
	frame   atomic.Pointer[string]
	resizes atomic.Int32

	mu      sync.Mutex
	calls   []string
	refusal error
}

func (d *dashboard) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	_, cmd := d.Model.Update(msg)
	d.frame.Store(new(ansi.Strip(d.View().Content)))
	if _, resized := msg.(tea.WindowSizeMsg); resized {
		d.resizes.Add(1)
	}
	return d, cmd
}

func (d *dashboard) note(call string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls = append(d.calls, call)
	return d.refusal
}

func (d *dashboard) Focus(s *board.Session) error { return d.note("focus " + s.Pane) }

func (d *dashboard) Dismiss(all []board.Dismissal) error {
	var ids []string
	for _, dismissal := range all {
		ids = append(ids, dismissal.ID)
	}
	return d.note(fmt.Sprint("dismiss ", ids))
}

func (d *dashboard) Zoom() (restore func()) {
	d.zoomed.Store(true)
	return func() { d.zoomed.Store(false) }
}

func (d *dashboard) MarkSeen(visits []board.Visit) error {
	var panes []board.Pane
	for _, visit := range visits {
		panes = append(panes, visit.Pane)
	}
	var ids []string
	for _, pane := range panes {
		ids = append(ids, pane.ID)
	}
	return d.note(fmt.Sprint("seen ", ids))
}

func (d *dashboard) Undo() (bool, error) { return false, d.note("undo") }

func (d *dashboard) Stop(tasks []string) error { return d.note(fmt.Sprint("stop ", tasks)) }
func (d *dashboard) Diff(card *board.Card, task string) (tea.ExecCommand, error) {
	return nil, d.note("diff " + cmp.Or(task, card.Name))
}

func (d *dashboard) Open(a *board.Agent) error { return d.note("open " + a.Task) }

// open starts a dashboard of 40 columns. Its shows, hides, selects and did each wait until they hold.
func open(t *testing.T, height int, sessions ...*board.Session) *dashboard {
	return openReading(t, height, board.Subject.Summary, sessions...)
}

// openReading is open with a reader of details.
func openReading(t *testing.T, height int, read func(board.Subject) board.Detail, sessions ...*board.Session) *dashboard {
	return openWith(t, height, func(m *model.Model) { m.ReadDetail = read }, sessions...)
}

func openWith(t *testing.T, height int, setUp func(*model.Model), sessions ...*board.Session) *dashboard {
	d := &dashboard{t: t}
	d.frame.Store(new(""))
	d.Model = model.New(d, view.NewTheme(false), time.Now)
	d.ReadDetail = board.Subject.Summary
	setUp(d.Model)
	d.program = teatest.NewTestModel(t, d, teatest.WithInitialTermSize(40, height))
	t.Cleanup(func() {
		d.program.Send(tea.KeyPressMsg{Code: 'c', Mod: tea.ModCtrl})
		d.program.WaitFinished(t, teatest.WithFinalTimeout(time.Minute))
	})
	// teatest sends the first size, and so does Bubble Tea, from a goroutine. A late one would undo a test's own resize.
	d.until("got both first sizes", func() bool { return d.resizes.Load() == 2 })
	d.send(sessions...)
	d.shows("muster")
	return d
}

func (d *dashboard) send(sessions ...*board.Session) {
	b := board.Snapshot{Version: board.Version}
	if len(sessions) > 0 {
		b.Cards = []*board.Card{{Name: "shop", Sessions: sessions}}
	}
	d.program.Send(b)
}

func (d *dashboard) press(keys ...string) {
	named := map[string]rune{
		"space": tea.KeySpace, "enter": tea.KeyEnter, "pgdown": tea.KeyPgDown,
		"tab": tea.KeyTab, "esc": tea.KeyEscape, "backspace": tea.KeyBackspace,
	}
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

func (d *dashboard) shows(text string) {
	d.t.Helper()
	d.until("showed "+text, func() bool { return strings.Contains(*d.frame.Load(), text) })
}

func (d *dashboard) hides(text string) {
	d.t.Helper()
	d.until("hid "+text, func() bool { return !strings.Contains(*d.frame.Load(), text) })
}

func (d *dashboard) selects(label string) {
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

func group(name string, state session.State, labels ...string) *board.Group {
	g := &board.Group{ID: name, Revision: "1", Source: "claude", Name: name, State: state}
	for _, label := range labels {
		g.Agents = append(g.Agents, &board.Agent{ID: label, Label: label, State: state})
	}
	return g
}

func newSession(title, pane string, groups ...*board.Group) *board.Session {
	return &board.Session{ID: title, Provider: stage.Claude, Title: title, State: session.Working, Pane: pane, Groups: groups}
}
