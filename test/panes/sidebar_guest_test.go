package panes

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/test/rig"
)

func TestTheSidebarOpensAndFollowsWithALongPath(t *testing.T) {
	d := newDesk(t)
	path := os.Getenv("PATH") + ":/it's #{odd}, too"
	for i := 0; len(path) < 4500; i++ {
		path += fmt.Sprintf(":/nix/store/%032x-tool/bin", i)
	}
	t.Setenv("PATH", path)
	d.Screen(d.openSidebar(), "No agents yet")
	d.Tmux("select-window", "-t", "work:1")
	d.sidebarIn("work:1")
	d.Tmux("kill-window", "-t", "work:1")
	d.Screen(strings.Fields(d.sidebarIn("work:0"))[0], "No agents yet")
}

func TestSynchronizedTypingStaysOutOfTheSidebar(t *testing.T) {
	d := newDesk(t)
	other := d.split("work:0", "-v")
	sidebar := d.openSidebar()
	d.Screen(sidebar, "No agents yet")
	d.Tmux("set-option", "-w", "-t", "work:0", "synchronize-panes", "on")
	d.mine.Keys("quit")
	d.Screen(other, "quit")
	// Had the q reached it, it would not live to show this.
	d.agent("aside", "Still here")
	d.Screen(sidebar, "Still here")
}

func TestADashboardGivesItsPaneSynchronizedTypingBack(t *testing.T) {
	for _, own := range []string{"", "on", "off"} {
		t.Run("own="+own, func(t *testing.T) {
			d := newDesk(t)
			pane := d.InShell("read go; muster")
			d.Tmux("set-option", "-w", "-t", pane, "synchronize-panes", "on")
			if own != "" {
				d.Tmux("set-option", "-p", "-t", pane, "synchronize-panes", own)
			}
			d.Tmux("send-keys", "-t", pane, "Enter")
			d.Screen(pane, "No agents yet")
			d.Until("the pane is not synchronized", func() bool { return d.Format(pane, "#{pane_synchronized}") == "0" })
			d.Tmux("send-keys", "-t", pane, "q")
			d.Restored(pane, "exit 0")
			rig.Equal(t, "the pane's option", d.Tmux("show-options", "-pqv", "-t", pane, "synchronize-panes"), own)
		})
	}
}

func TestTheSidebarOutlivesAnUpgrade(t *testing.T) {
	d := newDesk(t)
	built, err := exec.LookPath("muster")
	d.Check(err)
	install := func(version string) {
		d.Check(os.MkdirAll(d.Root+"/"+version, 0o700))
		d.Run("cp", built, d.Root+"/"+version+"/muster")
		d.Run("ln", "-sf", d.Root+"/"+version+"/muster", d.Root+"/bin/muster")
	}
	install("1")
	sidebar := d.openSidebar()
	d.Screen(sidebar, "No agents yet")
	install("2")
	d.Check(os.RemoveAll(d.Root + "/1"))

	d.Tmux("select-window", "-t", "work:1")
	d.sidebarIn("work:1")
	d.agent("aside", "Still here")
	d.Screen(sidebar, "Still here")
	d.Tmux("kill-window", "-t", "work:1")
	d.sidebarIn("work:0")
}
