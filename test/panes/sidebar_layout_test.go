package panes

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"muster/test/rig"
)

// toggle opens or closes the sidebar at my client.
func (d desk) toggle(flags ...string) {
	d.T.Helper()
	d.Run("muster", append([]string{"sidebar", "--client", d.mine.Name}, flags...)...)
}

// openSidebar opens it in the first window, and returns its pane.
func (d desk) openSidebar(flags ...string) string {
	d.T.Helper()
	d.toggle(flags...)
	return strings.Fields(d.sidebarIn("work:0"))[0]
}

func (d desk) split(pane string, flags ...string) string {
	return d.Tmux(append(append([]string{"split-window", "-d", "-P", "-F", "#{pane_id}", "-t", pane}, flags...), "cat")...)
}

// quiet waits until muster has acted on everything that tmux told it.
func (d desk) quiet() {
	d.T.Helper()
	d.Until("tmux has no jobs", func() bool { return d.Tmux("show-messages", "-J") == "" })
}

// measures waits until a pane has a size, as "40x50", and muster is done with it.
func (d desk) measures(pane, want string) {
	d.T.Helper()
	d.Settles(func() string {
		d.quiet()
		if got := d.Format(pane, "#{pane_width}x#{pane_height}"); got != want {
			return fmt.Sprintf("%s is %s, want %s, in %s", pane, got, want, d.layout(pane))
		}
		return ""
	})
}

func (d desk) resize(window string, columns int) {
	d.Tmux("resize-window", "-t", window, "-x", strconv.Itoa(columns), "-y", "50")
}

func onEachSide(t *testing.T, test func(t *testing.T, d desk, side string)) {
	for _, side := range []string{"left", "right"} {
		t.Run(side, func(t *testing.T) { test(t, newDesk(t), side) })
	}
}

func TestTheSidebarKeepsItsWidthThroughResizes(t *testing.T) {
	onEachSide(t, func(_ *testing.T, d desk, side string) {
		d.split("work:0", "-h", "-l", "53")
		before := d.layout("work:0")
		sidebar := d.openSidebar("--side", side)
		for _, columns := range []int{240, 110, 160} {
			d.Run("stty", "-F", d.mine.Name, "cols", strconv.Itoa(columns))
			d.Until("the window is resized", func() bool { return d.Format("work:0", "#{window_width}") == strconv.Itoa(columns) })
			d.measures(sidebar, "40x50")
		}
		d.toggle()
		d.restores("work:0", before)
	})
}

func TestTheSidebarArrivesAtItsEdge(t *testing.T) {
	onEachSide(t, func(t *testing.T, d desk, side string) {
		first := d.Format("work:1", "#{pane_id}")
		second := d.split(first, "-h", "-l", "25")
		before := d.layout("work:1")
		sidebar := d.openSidebar("--side", side)
		d.Tmux("select-window", "-t", "work:1")
		d.sidebarIn("work:1")
		d.measures(sidebar, "40x50")
		d.measures(second, "20x50")
		rig.Equal(t, "at its edge", d.Format(sidebar, "#{pane_at_"+side+"}"), "1")
		rig.Equal(t, "the active pane", d.mine.Pane(), first)
		d.resize("work:1", 200)
		d.measures(sidebar, "40x50")
		d.resize("work:1", 160)
		d.measures(sidebar, "40x50")
		d.toggle()
		d.restores("work:1", before)
	})
}

func TestTheSidebarKeepsTheWidthItWasDraggedTo(t *testing.T) {
	d := newDesk(t)
	right := d.split("work:0", "-h")
	before := d.layout("work:0")
	sidebar := d.openSidebar()
	d.Tmux("resize-pane", "-t", right, "-L", "15")
	d.measures(sidebar, "55x50")
	d.Tmux("select-window", "-t", "work:1")
	d.sidebarIn("work:1")
	d.measures(sidebar, "55x50")
	d.restores("work:0", before)
	d.resize("work:1", 200)
	d.measures(sidebar, "55x50")
}

func TestTheSidebarKeepsItsWidthWhenANeighbourCloses(t *testing.T) {
	d := newDesk(t)
	neighbour := d.split("work:0", "-h", "-b")
	sidebar := d.openSidebar("--side", "left")
	d.Tmux("kill-pane", "-t", neighbour)
	d.measures(sidebar, "40x50")
}

func TestAResizeWaitsForTheEndOfAZoom(t *testing.T) {
	d := newDesk(t)
	sidebar := d.openSidebar()
	d.Tmux("resize-pane", "-Z", "-t", "work:0.0")
	d.resize("work:0", 200)
	d.measures("work:0.0", "200x50")
	d.Tmux("resize-pane", "-Z", "-t", "work:0.0")
	d.measures(sidebar, "40x50")
}

func TestTheSidebarComesThroughAnAgentTeam(t *testing.T) {
	for name, pause := range map[string]func(desk){"at once": func(desk) {}, "step by step": desk.quiet} {
		t.Run(name, func(t *testing.T) {
			onEachSide(t, func(t *testing.T, d desk, side string) {
				lead := d.Format("work:0", "#{pane_id}")
				sidebar := d.openSidebar("--side", side)
				for range 2 {
					d.split("work:0.1", "-v")
					pause(d)
					d.Tmux("select-layout", "-t", "work:0", "main-vertical")
					pause(d)
					d.Tmux("resize-pane", "-t", "work:0.0", "-x", "30%")
					d.measures(sidebar, "40x50")
					rig.Equal(t, "at its edge", d.Format(sidebar, "#{pane_at_"+side+"}"), "1")
					rig.Equal(t, "the active pane", d.mine.Pane(), lead)
				}
			})
		})
	}
}

func TestClosingTheSidebarKeepsAResizeMadeMeanwhile(t *testing.T) {
	d := newDesk(t)
	lower := d.split("work:0", "-v")
	corner := d.split(lower, "-h", "-l", "53")
	d.openSidebar()
	d.Tmux("resize-pane", "-t", lower, "-y", "10")
	d.toggle()
	d.measures(corner, "53x10")

	d.openSidebar()
	d.Tmux("resize-pane", "-t", lower, "-x", "29")
	d.toggle()
	d.measures(lower, "39x10") // Still a quarter.
}

func TestLeavingKeepsALayoutMadeMeanwhile(t *testing.T) {
	d := newDesk(t)
	other := d.split("work:0", "-h")
	d.openSidebar()
	d.Tmux("move-pane", "-d", "-v", "-l", "20", "-s", other, "-t", "work:0.0")
	d.Tmux("select-window", "-t", "work:1")
	d.sidebarIn("work:1")
	d.measures(other, "160x20")
}

func TestTheSidebarUndoesNoChosenLayout(t *testing.T) {
	d := newDesk(t)
	d.split("work:0", "-h")
	d.openSidebar()
	for _, name := range []string{"tiled", "even-vertical", "main-vertical", "even-horizontal"} {
		chosen := d.Tmux("select-layout", "-t", "work:0", name, ";", "display-message", "-p", "-t", "work:0", "#{window_layout} #{pane_id}")
		d.quiet()
		rig.Equal(t, name, d.layout("work:0"), chosen)
	}
}

func TestNoPaneDwindlesAsTheSidebarComesAndGoes(t *testing.T) {
	d := newDesk(t)
	right := d.Format("work:0", "#{pane_id}")
	left := d.split(right, "-h", "-b", "-l", "79")
	for range 4 {
		d.toggle()
		extra := d.split(right, "-v")
		d.toggle()
		d.toggle()
		d.Tmux("kill-pane", "-t", extra)
		d.toggle()
	}
	d.measures(left, "79x50")
}

func TestTheSidebarShufflesNoPanesAndMovesNoFocus(t *testing.T) {
	d := newDesk(t)
	first := d.Format("work:0", "#{pane_id}")
	middle := d.split(first, "-h")
	last := d.Format("work:2", "#{pane_id}")
	// This pane's index is not its place.
	d.Tmux("join-pane", "-d", "-f", "-h", "-l", "30", "-s", last, "-t", first)
	places := func() string {
		return d.Tmux("list-panes", "-t", "work:0", "-F", "#{pane_id} #{pane_left} #{pane_width}")
	}
	before := places()
	d.openSidebar()
	d.Tmux("select-pane", "-t", middle)
	d.toggle()
	rig.Equal(t, "the panes", places(), before)
	rig.Equal(t, "the active pane", d.mine.Pane(), middle)
}

func TestTheSidebarLeavesRoomToWork(t *testing.T) {
	d := newDesk(t)
	d.resize("work:0", 30)
	refusal := d.Run("sh", "-c", `muster sidebar --client "$0"; echo $?`, d.mine.Name)
	rig.Equal(t, "the answer", refusal, "muster: this window is too narrow for the sidebar; `muster popup` needs no room\n1")

	d.resize("work:0", 45)
	sidebar := d.openSidebar()
	d.measures("work:0.0", "20x50")
	d.resize("work:0", 160)
	d.measures(sidebar, "40x50")
	d.resize("work:0", 45)
	d.measures("work:0.0", "20x50")

	d.resize("work:1", 30)
	d.Tmux("select-window", "-t", "work:1")
	d.measures("work:1", "30x50")
	d.sidebarIn("work:0")
	d.resize("work:1", 100)
	d.sidebarIn("work:1")
	d.measures(sidebar, "40x50")
}
