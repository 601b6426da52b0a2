package model_test

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
)

func (d *desk) clickLine(y int) { d.tell(tea.MouseClickMsg{Button: tea.MouseLeft, X: 20, Y: y}) }

func TestADoubleClickStaysWithItsRowThoughTheLinesShift(t *testing.T) {
	atDesk(t, 40, 24, func(d *desk) {
		all := crowd(9)
		all[0].Preview = strings.Repeat("word ", 20)
		d.showSessions(all...)
		y := d.lineOf("job-02")
		d.clickLine(y)
		d.clickLine(y)
		d.did("focus %2")
	})
}

func TestAClickUnderTheRowsSelectsNoneThatIsOutOfSight(t *testing.T) {
	atDesk(t, 40, 12, func(d *desk) {
		d.showSessions(crowd(30)...)
		d.clickLine(d.lineOf("more"))
		d.selects("job-00")
	})
}

func TestEnterOpensNoLinkThatHasScrolledAway(t *testing.T) {
	atDesk(t, 40, 12, func(d *desk) {
		d.showSweep(0, 0)
		d.keys("ji", "tab")
		d.selects("file-00")
		d.keys("G", "enter")
		d.did("focus %1")
	})
}

func TestARemoteCardsDiffIsNotLookedForHere(t *testing.T) {
	atDesk(t, 40, 12, func(d *desk) {
		card := &board.Card{Name: "shop", Host: "box", Repository: "shop", Sessions: crowd(1)}
		d.tell(board.Snapshot{Version: board.Version, Cards: []*board.Card{card}})
		d.keys("v")
		d.shows("Its files are on box")
		d.did()
	})
}
