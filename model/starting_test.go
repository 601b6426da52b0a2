package model_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/exp/golden"

	"muster/internal/board"
	"muster/internal/session"
)

// launcher notes what is started, and keeps one draft.
type launcher struct {
	draft   board.Draft
	started []board.Work
	failure error
	slow    time.Duration
}

func (l *launcher) Offer() ([]session.Provider, string) {
	time.Sleep(l.slow)
	return []session.Provider{"claude", "codex", "opencode", "pi"}, "/home/you/shop"
}

func (l *launcher) Start(w board.Work) (string, error) {
	if l.failure == nil {
		l.started = append(l.started, w)
	}
	return "Started.", l.failure
}

func (*launcher) Resume([]string, bool) (string, error) { return "", nil }
func (*launcher) History() board.Snapshot               { return board.Snapshot{} }
func (l *launcher) Draft(string) board.Draft            { return l.draft }

func (l *launcher) SaveDraft(_ string, d board.Draft) error {
	l.draft = d
	return nil
}

func atLauncher(t *testing.T, width int, test func(*desk, *launcher)) {
	atDesk(t, width, 20, func(d *desk) {
		l := &launcher{}
		d.Launcher, d.Drafts = l, l
		test(d, l)
	})
}

func TestAPasteIsSentAsItWasPasted(t *testing.T) {
	for name, paste := range map[string]string{
		"lines": "one\n\ntwo\n", "tabs": "if x {\n\ty\n}", "escapes": "\x1b[31mred", "long": strings.Repeat("many words ", 10_000),
	} {
		t.Run(name, func(t *testing.T) {
			atLauncher(t, 40, func(d *desk, l *launcher) {
				d.keys("n", "See ")
				d.tell(tea.PasteMsg{Content: strings.ReplaceAll(paste, "\n", "\r")})
				d.keys(" now", "enter")
				if len(l.started) != 1 || l.started[0].Prompt != "See "+paste+" now" {
					t.Errorf("started %.200v", l.started)
				}
			})
		})
	}
}

func TestAPastesLabelIsDeletedWhole(t *testing.T) {
	atLauncher(t, 40, func(d *desk, l *launcher) {
		d.keys("n", "See")
		d.tell(tea.PasteMsg{Content: "a\tb"})
		d.keys("backspace")
		if l.draft.Text != "See" {
			t.Errorf("the draft is %q", l.draft.Text)
		}
	})
}

func TestTheFormLosesNothingAndRemembersItsChoices(t *testing.T) {
	atLauncher(t, 40, func(d *desk, l *launcher) {
		l.failure = errors.New("the name is taken")
		d.keys("n", "Add it", "tab", "l")
		d.tell(tea.KeyPressMsg{Code: tea.KeySpace, Text: " "})
		d.keys("ll", "enter", "esc")
		l.failure = nil
		d.keys("n", " now", "enter", "n", "More", "enter")
		got := fmt.Sprint(l.started[0].Prompt, l.started[0].Providers, l.started[1].Prompt, l.started[1].Providers)
		if got != "Add it now[codex pi]More[codex pi]" {
			t.Error(got)
		}
	})
}

func TestWordsTypedAheadJoinNoUnseenDraft(t *testing.T) {
	for draft, want := range map[string]int{"": 1, "Delete it all": 0} {
		atLauncher(t, 40, func(d *desk, l *launcher) {
			l.draft.Text, l.slow = draft, time.Second
			d.keys("n", "Add it", "enter")
			d.pass(2 * time.Second)
			if len(l.started) != want {
				t.Errorf("after the draft %q it started %v", draft, l.started)
			}
		})
	}
}

func TestFormsThatStartWork(t *testing.T) {
	t.Chdir("..")
	for _, width := range []int{24, 40, 120} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			var frame string
			atLauncher(t, width, func(d *desk, _ *launcher) {
				d.keys("n", "Add a CSV export of the orders, with a column for the currency", "tab")
				frame = *d.frame.Load()
			})
			golden.RequireEqual(t, frame+"\n")
		})
	}
}
