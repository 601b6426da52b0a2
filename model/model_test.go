package model_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
)

func TestAGroupClosesWhenItEndsUnlessToggled(t *testing.T) {
	d := open(t, 24, newSession("lead", "%1", group("one", session.Working, "alpha"), group("two", session.Working, "beta")))
	d.press("j", "j", "space")
	d.hides("alpha")
	d.selects("one")
	d.press("l")
	d.shows("alpha")
	d.send(newSession("lead", "%1", group("one", session.Done, "alpha"), group("two", session.Done, "beta")))
	d.hides("beta")
	d.shows("alpha")
	d.press("h")
	d.hides("alpha")
}

func TestTheCursorFollowsItsRow(t *testing.T) {
	d := open(t, 24, newSession("lead", "%1", group("one", session.Working, "alpha", "beta", "gamma")))
	d.press("j", "j", "j")
	d.selects("beta")
	d.send(newSession("new", "%2"), newSession("lead", "%1", group("one", session.Working, "early", "alpha", "beta", "gamma")))
	d.shows("early")
	d.selects("beta")
	d.send(newSession("lead", "%1", group("one", session.Working, "alpha", "gamma")))
	d.selects("gamma")
	d.send(newSession("lead", "%1", group("one", session.Done, "alpha", "gamma")), newSession("new", "%2"))
	d.selects("one")
}

func TestEnterFocusesTheParentsPane(t *testing.T) {
	gone := newSession("gone", "", group("two", session.Stopped))
	gone.State = session.Exited
	d := open(t, 24, newSession("lead", "%7", group("one", session.Working, "alpha")), newSession("adrift", ""), gone)
	d.press("j", "enter")
	d.did("focus %7")
	d.press("j", "enter")
	d.did("focus %7", "focus %7")
	d.press("j", "enter")
	d.shows("no pane")
	d.press("G", "enter")
	d.shows("Its pane has gone")
	d.did("focus %7", "focus %7")
}

func TestAFailedEffectIsReported(t *testing.T) {
	d := open(t, 24, newSession("lead", "%7"))
	d.refusal = errors.New("its pane has gone")
	d.press("enter")
	d.shows("Cannot focus: its pane has gone.")
	d.press("j")
	d.hides("Cannot")
}

func TestDismissAndUndo(t *testing.T) {
	d := open(t, 24, newSession("lead", "%1", group("live", session.Working), group("old", session.Done), group("bad", session.Failed)))
	d.press("d")
	d.shows("keeps its row")
	d.press("j", "d")
	d.shows("Dismissed live")
	d.press("D")
	d.shows("Dismissed 2 groups")
	d.press("u")
	d.did("dismiss [live]", "dismiss [old bad]", "undo")
	d.shows("Nothing to undo")
}

func TestScrollingAndCounts(t *testing.T) {
	var labels []string
	for i := range 60 {
		labels = append(labels, fmt.Sprintf("file-%02d", i))
	}
	g := group("sweep", session.Working, labels...)
	for _, a := range g.Agents[:30] {
		a.State = session.Done
	}
	d := open(t, 14, newSession("lead", "%1", g))
	d.shows("more")
	d.press("G")
	d.selects("file-59")
	d.press("g", "j", "j")
	d.selects("30 done")
	d.press("space", "j")
	d.selects("file-00")
	d.press("pgdown")
	d.selects("file-10")
	d.hides("shop")
}

func TestTabGoesToWhoeverWaitedLongest(t *testing.T) {
	rows := []*board.Session{newSession("busy", "%1"), newSession("unseen", "%2"), newSession("recent", "%3"), newSession("oldest", "%4")}
	rows[1].State = session.Done
	rows[1].Unseen = true
	rows[2].State = session.Blocked
	rows[2].Since = time.Now()
	rows[3].State = session.Waiting
	rows[3].Since = time.Now().Add(-time.Hour)
	d := open(t, 24, rows...)
	for _, title := range []string{"oldest", "recent", "unseen", "oldest"} {
		d.press("tab")
		d.selects(title)
	}
	d.send(rows[0])
	d.press("tab")
	d.shows("Nobody needs you")
}

func TestMouse(t *testing.T) {
	d := open(t, 12, newSession("lead", "%1", group("one", session.Working, "alpha", "beta", "gamma", "delta")))
	const groupLine, alphaLine = 4, 6
	click := func(x, y int) { d.program.Send(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft}) }
	click(20, alphaLine)
	d.selects("alpha")
	click(20, alphaLine)
	d.did("focus %1")
	click(5, groupLine)
	d.hides("alpha")
	click(5, groupLine)
	d.shows("alpha")
	d.program.Send(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
	d.shows("↑ 2 more")
	d.did("focus %1")
}

func TestARemoteRowDoesNothingHere(t *testing.T) {
	g := group("one", session.Working, "alpha")
	g.Agents[0].Task = "t"
	g.Agents[0].Active = []string{"t"}
	d := open(t, 24)
	card := &board.Card{Host: "box", Sessions: []*board.Session{newSession("lead", "%1", g)}}
	d.program.Send(board.Snapshot{Version: board.Version, Cards: []*board.Card{card}})
	d.press("G", "enter")
	d.shows("runs on box")
	d.press("x", "y", "d")
	d.did("dismiss [one]")
}

func TestEnterFocusesATeammatesPaneUnlessItAsksInTheLeads(t *testing.T) {
	lead := newSession("lead", "%7")
	lead.Subagents = []*board.Agent{
		{ID: "researcher", Label: "researcher", State: session.Working, Pane: "%8"},
		{ID: "tester", Label: "tester", State: session.Blocked, Pane: "%9"},
	}
	d := open(t, 24, lead)
	d.press("j", "enter")
	d.did("focus %8")
	d.press("j", "enter")
	d.did("focus %8", "focus %7")
}
