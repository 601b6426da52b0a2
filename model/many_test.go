package model_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/internal/session"
	"muster/model"
	"muster/view"
)

// crowd returns working sessions "job-00" and on, in panes "%0" and on.
func crowd(count int) []*board.Session {
	var sessions []*board.Session
	for i := range count {
		sessions = append(sessions, newSession(fmt.Sprintf("job-%02d", i), fmt.Sprint("%", i)))
	}
	return sessions
}

func in(state session.State, s *board.Session) *board.Session {
	changed := *s
	changed.State = state
	changed.Unseen = state == session.Done || state == session.Failed
	return &changed
}

func (d *dashboard) sendCards(cards ...*board.Card) {
	d.program.Send(board.Snapshot{Version: board.Version, Cards: cards})
}

func TestMoreCarriesTheMarksOfWhatItHides(t *testing.T) {
	all := crowd(30)
	all[0] = in(session.Waiting, all[0])
	all[27] = in(session.Blocked, newSession("job-27", "%27", group("asks", session.Blocked, "one", "two")))
	all[28] = in(session.Idle, newSession("job-28", "%28", group("broke", session.Failed, "three", "four")))
	all[28].Pane = ""
	all[29] = in(session.Failed, all[29])
	d := open(t, 14, all...)
	d.shows("more  ◆ 1 ✗ 3 ● ")
	d.press("G")
	d.until("marked what is above", func() bool { return regexp.MustCompile(`↑ \d+ more  ◆ \d ● `).MatchString(*d.frame.Load()) })
	d.hides("↓")
}

func TestCardsFold(t *testing.T) {
	all := crowd(4)
	d := open(t, 24)
	d.sendCards(
		&board.Card{Name: "shop", Sessions: all[:2]},
		&board.Card{Name: "blog", Sessions: []*board.Session{in(session.Failed, all[2]), in(session.Blocked, all[3])}})
	d.press("j", "space")
	d.hides("job-00")
	d.selects("▸ shop")
	d.selects("● 2")
	d.press("l")
	d.selects("job-00")

	d.press("z", "j")
	d.hides("job-")
	d.selects("◆ 1 ✗ 1")
	d.press("d")
	d.shows("Unfold the card")
	d.press("enter")
	d.did("focus %3")
	d.press("/", "job-01")
	d.selects("job-01")
	d.press("esc")
	d.selects("▸ shop")
	d.press("tab")
	d.selects("job-03")
	d.shows("▸ shop")
	d.press("z", "z")
	d.shows("job-00")

	const titleLine = 2
	d.program.Send(tea.MouseClickMsg{X: 10, Y: titleLine, Button: tea.MouseLeft})
	d.shows("▸ shop")
	d.program.Send(tea.MouseClickMsg{X: 1, Y: titleLine, Button: tea.MouseLeft})
	d.shows("job-00")
}

func TestOneKeyMarksResultsSeen(t *testing.T) {
	all := crowd(3)
	d := open(t, 24, all...)
	d.press("m")
	d.shows("Nothing is unseen")
	d.sendCards(
		&board.Card{Name: "shop", Sessions: []*board.Session{in(session.Done, all[0]), all[1], in(session.Failed, all[2])}},
		&board.Card{Name: "far", Host: "box", Sessions: []*board.Session{in(session.Done, newSession("remote", "%9"))}})
	d.press("z", "m")
	d.did("seen [%0 %2]")
	d.press("/", "failed", "enter", "m")
	d.did("seen [%0 %2]", "seen [%2]")
}

func TestThePopupOpensOnWhoeverNeedsTheUser(t *testing.T) {
	all := crowd(30)
	popup := func() *dashboard {
		return openWith(t, 14, func(m *model.Model) { m.QuitOnJump = true }, all...)
	}
	with := func(index int, state session.State) []*board.Session {
		sessions := slices.Clone(all)
		sessions[index] = in(state, all[index])
		sessions[index].Since = time.Now().Add(time.Duration(index-100) * time.Second)
		all = sessions
		return sessions
	}
	all[12].Seat.Here = true
	d := popup()
	d.selects("job-12")
	touched := popup()
	touched.press("j")

	d.send(with(20, session.Done)...)
	d.selects("job-20")
	d.send(with(27, session.Blocked)...)
	d.selects("job-27")
	d.send(with(5, session.Blocked)...)
	d.shows("◆ 2")
	d.selects("job-27")

	touched.send(all...)
	touched.shows("◆ 2")
	touched.selects("job-13")
	popup().selects("job-05")
	open(t, 14, all...).selects("job-00")
}

func TestTheFilterMatchesWhatRowsSay(t *testing.T) {
	all := crowd(6)
	all[0] = in(session.Waiting, all[0])
	all[1].Seat = board.Seat{Window: "main:3", Name: "payments"}
	all[2].Preview = "Bash terraform apply"
	all[3] = in(session.Done, all[3])
	all[4].Note = board.NoteSuspended
	all[5].Groups = []*board.Group{group("audit", session.Done, "fraud")}
	all[5].Groups[0].Agents[0].Preview = "Output refused"
	d := open(t, 24, all...)
	for filter, want := range map[string]string{
		"needs": "job-00", "needs you": "job-00", "PAYM": "job-01", "main:3": "job-01", "shop terraform": "job-02",
		"unseen": "job-03", "suspended": "job-04", "audit refused": "job-05",
	} {
		d.press("/", filter, "enter")
		d.shows("/" + filter + "  esc clears")
		if frame := *d.frame.Load(); !strings.Contains(frame, want) || strings.Count(frame, "job-") != 1 {
			t.Errorf("%q should keep %s alone:\n%s", filter, want, frame)
		}
		d.press("esc")
	}
}

func TestTheFooterOffersOnlyKeysThatWork(t *testing.T) {
	task := func(state session.State) *board.Session {
		s := newSession("lead", "%1")
		s.Subagents = []*board.Agent{{ID: "t", Label: "task", Task: "t", State: state}}
		if state.Live() {
			s.Subagents[0].Active = []string{"t"}
		}
		return s
	}
	for name, c := range map[string]struct {
		host          string
		session       *board.Session
		offers, omits []string
	}{
		"a session":        {"", newSession("lead", "%1"), []string{"↵ focus"}, []string{"dismiss", "stop", "tab", "seen"}},
		"no pane":          {"", newSession("lead", ""), []string{"space fold"}, []string{"↵"}},
		"an unseen result": {"", in(session.Done, newSession("lead", "%1")), []string{"m seen"}, []string{"tab"}},
		"an ended group":   {"", newSession("lead", "", group("g", session.Done)), []string{"space unfold", "d dismiss"}, []string{"stop"}},
		"a running task":   {"", task(session.Working), []string{"↵ open", "x stop"}, []string{"dismiss"}},
		"an ended task":    {"", task(session.Done), []string{"↵ open", "d dismiss"}, []string{"stop"}},
		"a remote task":    {"box", task(session.Working), nil, []string{"↵", "stop"}},
		"a remote result":  {"box", in(session.Done, newSession("lead", "%1")), nil, []string{"↵", "seen"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := model.New(nil, view.NewTheme(false), time.Now)
			m.Update(tea.WindowSizeMsg{Width: 90, Height: 24})
			m.Update(board.Snapshot{Version: board.Version, Cards: []*board.Card{{Host: c.host, Sessions: []*board.Session{c.session}}}})
			m.Update(tea.KeyPressMsg{Code: tea.KeyEnd})
			frame := ansi.Strip(m.View().Content)
			footer := frame[strings.LastIndexByte(frame, '\n'):]
			for _, text := range slices.Concat(c.offers, c.omits) {
				if strings.Contains(footer, text) != slices.Contains(c.offers, text) {
					t.Errorf("%q is wrong about %q", footer, text)
				}
			}
		})
	}
}

func TestTheFooterOffersTheDiffOnlyWhereThereIsOne(t *testing.T) {
	d := open(t, 24)
	d.sendCards(
		&board.Card{Name: "busy", Git: &board.GitFacts{Ahead: 1}, Sessions: []*board.Session{newSession("one", "%1")}},
		&board.Card{Name: "clean", Git: &board.GitFacts{Behind: 1}, Sessions: []*board.Session{newSession("two", "%2")}})
	d.shows("v diff")
	d.press("j")
	d.hides("v diff")
}
