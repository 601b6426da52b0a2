package model_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/internal/session"
	"muster/model"
	"muster/view"
)

// pastGuard is just longer than the guard against stray keys.
const pastGuard = 510 * time.Millisecond

// desk is the real model on synctest's clock, with agents whose requests the test opens and closes.
type desk struct {
	*dashboard
	// onFrame and onSend, if set, see every frame and every answer. They run under lock.
	onFrame func(frame string)
	onSend  func(board.Ask, board.Answer)
	// outOfReach is a session whose agent takes no answers.
	outOfReach string

	lock    sync.Mutex
	closed  bool
	open    map[string][]board.Ask
	sent    []string
	failure error
	// slow is how long a reading takes to come back.
	slow time.Duration
}

// atDesk runs a test with the cursor on a session "one", above a session "two".
func atDesk(t *testing.T, width, height int, test func(*desk)) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{dashboard: &dashboard{t: t}, open: map[string][]board.Ask{}}
		d.Model = model.New(d.dashboard, view.NewTheme(false), time.Now)
		d.Desk = d
		d.tell(tea.WindowSizeMsg{Width: width, Height: height})
		d.set("one")
		defer func() {
			d.lock.Lock()
			d.closed = true
			d.lock.Unlock()
			time.Sleep(time.Hour)
		}()
		test(d)
	})
}

func (d *desk) Reaches(s board.Subject) bool { return s.Session.ID != d.outOfReach }

func (d *desk) Asks(s board.Subject) []board.Ask {
	d.lock.Lock()
	asks, slow := slices.Clone(d.open[s.Session.ID]), d.slow
	d.lock.Unlock()
	time.Sleep(slow)
	return slices.DeleteFunc(asks, func(ask board.Ask) bool { return s.Agent != nil && s.Agent.Label != ask.Agent })
}

// Send leaves the request listed, as an agent does for a moment.
func (d *desk) Send(s board.Subject, ask board.Ask, answer board.Answer) error {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.onSend != nil {
		d.onSend(ask, answer)
	}
	if !slices.ContainsFunc(d.open[s.Session.ID], func(open board.Ask) bool { return open.Key == ask.Key }) {
		return board.ErrRequestGone
	}
	if d.failure == nil {
		sent := fmt.Sprintf("%s {%v %s %v}", ask.Key, answer.Allow, answer.Reason, answer.Replies)
		if answer.ForSession {
			sent += " for the session"
		}
		d.sent = append(d.sent, sent)
	}
	return d.failure
}

func (d *desk) update(msg tea.Msg) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.closed {
		return
	}
	_, cmd := d.Model.Update(msg)
	d.frame.Store(new(ansi.Strip(d.View().Content)))
	if d.onFrame != nil {
		d.onFrame(*d.frame.Load())
	}
	go d.run(cmd)
}

func (d *desk) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case nil:
	case tea.BatchMsg:
		for _, cmd := range msg {
			go d.run(cmd)
		}
	default:
		d.update(msg)
	}
}

func (d *desk) tell(msg tea.Msg) {
	d.update(msg)
	synctest.Wait()
}

func (d *desk) pass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

// set replaces a session's requests, and sends the board.
func (d *desk) set(id string, asks ...board.Ask) {
	d.lock.Lock()
	d.open[id] = asks
	card := &board.Card{Name: "shop", Sessions: []*board.Session{newSession("one", "%1"), newSession("two", "%2")}}
	for _, s := range card.Sessions {
		for _, ask := range d.open[s.ID] {
			s.State, s.Preview = ask.State, "summary"
			if ask.Agent != "" {
				s.Subagents = append(s.Subagents, &board.Agent{ID: ask.Agent, Label: ask.Agent, State: ask.State})
			}
		}
	}
	d.lock.Unlock()
	d.tell(board.Snapshot{Version: board.Version, Cards: []*board.Card{card}})
}

// keys presses named keys and types other words, with no time between them.
func (d *desk) keys(keys ...string) {
	named := map[string]rune{"enter": tea.KeyEnter, "tab": tea.KeyTab, "esc": tea.KeyEscape, "backspace": tea.KeyBackspace}
	for _, k := range keys {
		if code, ok := named[k]; ok {
			d.tell(tea.KeyPressMsg{Code: code})
			continue
		}
		for _, r := range k {
			d.tell(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
}

// calmly presses keys once the guard is down, and lets what they start finish.
func (d *desk) calmly(keys ...string) {
	d.pass(pastGuard)
	d.keys(keys...)
	d.pass(50 * time.Millisecond)
}

// hasSent lets any answer on its way arrive, and then checks all of them.
func (d *desk) hasSent(want ...string) {
	d.t.Helper()
	d.pass(50 * time.Millisecond)
	if !slices.Equal(d.sent, want) {
		d.t.Fatalf("sent %q, want %q:\n%s", d.sent, want, *d.frame.Load())
	}
}

func command(key string) board.Ask {
	return board.Ask{Key: key, OpenRequest: board.OpenRequest{State: session.Blocked, Tool: "Bash", Text: "touch " + key}}
}

func longCommand(key string, lines int) board.Ask {
	ask := command(key)
	ask.Text += strings.Repeat("\nmore", lines) + "\nend of " + key
	return ask
}

func questions(key string, all ...board.Question) board.Ask {
	return board.Ask{Key: key, OpenRequest: board.OpenRequest{State: session.Waiting, Questions: all}}
}

func choice(text string, multiple bool, labels ...string) board.Question {
	q := board.Question{Text: text, Multiple: multiple}
	for _, label := range labels {
		q.Options = append(q.Options, board.Option{Label: label})
	}
	return q
}
