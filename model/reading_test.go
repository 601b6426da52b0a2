package model_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
)

// withPrompt reads a detail whose prompt names its row and that row's state.
func withPrompt(s board.Subject) board.Detail {
	d := s.Summary()
	d.Prompt = fmt.Sprintf("prompt of %s while %s", d.Title, d.State)
	return d
}

func TestKeysLeadFromAGroupsPageToItsAgentsAndBack(t *testing.T) {
	audit := group("audit", session.Done, "cart", "fraud", "tax")
	audit.Agents[1].State = session.Failed
	d := openReading(t, 24, withPrompt, newSession("lead", "%1", audit))
	d.press("j", "i")
	d.shows("Timeline")
	d.press("tab")
	d.selects("fraud")
	d.press("enter")
	d.shows("prompt of fraud while failed")
	d.press("tab")
	d.shows("prompt of cart")
	d.press("enter")
	d.did("focus %1")
	d.press("esc")
	d.shows("Timeline")
	d.selects("cart")
	d.press("esc")
	d.hides("Timeline")
	d.selects("audit")
}

func TestThePageFollowsItsRowAndOutlastsIt(t *testing.T) {
	d := openReading(t, 24, withPrompt, newSession("lead", "%1"))
	d.press("i")
	d.shows("prompt of lead while working")
	finished := newSession("lead", "%1")
	finished.State = session.Done
	d.send(newSession("other", "%2"), finished)
	d.shows("prompt of lead while done")
	d.send(newSession("other", "%2"))
	d.shows("has left the board")
	d.shows("prompt of lead while done")
	d.press("enter", "q", "enter")
	d.did("focus %2")
}

func TestThePageCatchesUpWithAFileThatLags(t *testing.T) {
	var reads atomic.Int32
	finished := newSession("lead", "%1")
	finished.State = session.Done
	d := openReading(t, 24, func(s board.Subject) board.Detail {
		detail := s.Summary()
		detail.Result = fmt.Sprint("reading ", reads.Add(1))
		return detail
	}, finished)
	d.press("i")
	d.shows("reading 2")
}

func TestThePageOfAWorkingRowIsReadAgainWithNoEvent(t *testing.T) {
	var reads atomic.Int32
	d := openReading(t, 24, func(s board.Subject) board.Detail {
		detail := s.Summary()
		detail.Result = strings.Repeat("more ", int(reads.Add(1)))
		return detail
	}, newSession("lead", "%1"))
	d.press("i")
	d.shows("more more more more")
}

func TestThePageScrollsUnderItsTitleAndRewraps(t *testing.T) {
	d := openReading(t, 12, func(s board.Subject) board.Detail {
		detail := s.Summary()
		detail.Result = strings.Repeat("line\n", 50) + strings.Repeat("word ", 9) + "end"
		return detail
	}, newSession("lead", "%1"))
	d.press("i")
	d.shows("j k scroll")
	d.press("G")
	d.shows("\n word word end")
	d.shows("● lead")
	d.program.Send(tea.WindowSizeMsg{Width: 60, Height: 12})
	d.shows(strings.Repeat("word ", 9) + "end")
}

func TestThePanelFollowsTheCursorPastASlowReading(t *testing.T) {
	started, release := make(chan struct{}, 1), make(chan struct{})
	var readSecond atomic.Bool
	d := openReading(t, 30, func(s board.Subject) board.Detail {
		switch s.ID() {
		case "first":
			started <- struct{}{}
			<-release
		case "second":
			readSecond.Store(true)
		}
		return withPrompt(s)
	}, newSession("first", "%1"), newSession("second", "%2"), newSession("third", "%3"))
	d.program.Send(tea.WindowSizeMsg{Width: 120, Height: 30})
	<-started
	d.press("j", "j")
	d.selects("third")
	close(release)
	d.shows("prompt of third")
	if readSecond.Load() {
		t.Error("a row that the cursor only passed was read")
	}
	d.press("p")
	d.hides("prompt of third")
}

func TestASidebarReadsNothingUnasked(t *testing.T) {
	d := openReading(t, 30, func(s board.Subject) board.Detail {
		if s.ID() != "second" {
			t.Error("read " + s.ID())
		}
		return withPrompt(s)
	}, newSession("first", "%1"), newSession("second", "%2"))
	d.press("j", "i")
	d.shows("prompt of second")
}
