package panes

import (
	"strings"
	"testing"

	"muster/test/rig"
)

// sidebars lists the panes that run muster, as "window pane pid left width".
func (d desk) sidebars() string {
	return d.Tmux("list-panes", "-a", "-f", "#{m:*muster*,#{pane_start_command}}", "-F",
		"#{session_name}:#{window_index} #{pane_id} #{pane_pid} #{pane_left} #{pane_width}")
}

func (d desk) sidebarIn(window string) (rest string) {
	d.T.Helper()
	d.Settles(func() string {
		var there bool
		rest, there = strings.CutPrefix(d.sidebars(), window+" ")
		if !there || strings.Contains(rest, "\n") {
			return "want one sidebar in " + window + ", got " + d.sidebars()
		}
		return ""
	})
	return rest
}

func (d desk) layout(window string) string { return d.Format(window, "#{window_layout} #{pane_id}") }

func (d desk) restores(window, layout string) {
	d.T.Helper()
	d.Settles(func() string {
		if now := d.layout(window); now != layout {
			return window + " is " + now + ", and was " + layout
		}
		return ""
	})
}

func TestTheSidebarFollowsAndGivesLayoutsBack(t *testing.T) {
	d := newDesk(t)
	d.Tmux("set-hook", "-g", "session-window-changed", "set -g @mine fired")
	for _, window := range []string{"work:0", "work:1"} {
		d.Tmux("split-window", "-h", "-l", "53", "-t", window, "cat")
		d.Tmux("split-window", "-h", "-l", "17", "-t", window, "cat")
		d.Tmux("split-window", "-v", "-l", "9", "-t", window, "cat")
	}
	d.Tmux("select-window", "-t", "work:1")
	d.Tmux("select-window", "-t", "work:0")
	d.Tmux("set", "-gu", "@mine")
	hooks := d.Tmux("show-hooks", "-g") + d.Tmux("show-hooks", "-gw")
	first, second, aside := d.layout("work:0"), d.layout("work:1"), d.layout("aside:0")

	d.toggle()
	d.mine.Screen("No agents yet")
	process := d.sidebarIn("work:0")
	d.mine.Keys("C-b", "1")
	rig.Equal(t, "the sidebar", d.sidebarIn("work:1"), process)
	d.restores("work:0", first)
	rig.Equal(t, "the user's own hook", d.Tmux("show", "-gv", "@mine"), "fired")

	d.Tmux("new-window", "-t", "aside:1", "cat")
	rig.Equal(t, "the sidebar", d.sidebarIn("aside:1"), process)
	d.restores("work:1", second)
	d.Tmux("switch-client", "-c", d.mine.Name, "-t", "work:0")
	d.sidebarIn("work:0")

	d.toggle()
	d.restores("work:0", first)
	d.restores("aside:0", aside)
	rig.Equal(t, "sidebars", d.sidebars(), "")
	rig.Equal(t, "hooks", d.Tmux("show-hooks", "-g")+d.Tmux("show-hooks", "-gw"), hooks)
}

func TestTheSidebarHoldsNoWindowOpenAndOutlivesOne(t *testing.T) {
	d := newDesk(t)
	d.Write(d.Home+"/.config/muster/config.toml", "[sidebar]\nside = \"left\"\nwidth = 33\n")
	d.Tmux("select-window", "-t", "work:2")
	d.Run("muster", "sidebar", "--client", d.mine.Name)
	process := d.sidebarIn("work:2")
	rig.Equal(t, "its place", strings.HasSuffix(process, " 0 33"), true)

	d.mine.Keys("C-d")
	rig.Equal(t, "the sidebar", d.sidebarIn("work:0"), process)
	rig.Equal(t, "windows", d.Tmux("list-windows", "-t", "work", "-F", "#I"), "0\n1")

	d.Tmux("kill-window", "-t", "work:0")
	d.sidebarIn("work:1")
	d.mine.Keys("C-d")
	d.Until("the session ends", func() bool { return d.Tmux("list-sessions", "-F", "#S") == "aside" })
	rig.Equal(t, "sidebars", d.sidebars(), "")
}

func TestQuittingClosesTheSidebarAndAShellIsNotOne(t *testing.T) {
	d := newDesk(t)
	d.Tmux("split-window", "-h", "-l", "53", "-t", "work:0", "cat")
	before := d.layout("work:0")
	open := func() string {
		d.Run("muster", "sidebar", "--client", d.mine.Name)
		pane := strings.Fields(d.sidebarIn("work:0"))[0]
		d.Screen(pane, "muster")
		return pane
	}
	d.Tmux("send-keys", "-t", open(), "q")
	d.restores("work:0", before)

	shell := open()
	d.Tmux("respawn-pane", "-k", "-t", shell, "cat")
	if open() == shell || d.Format(shell, "#{pane_start_command}") != "cat" {
		t.Error("the shell was taken for the sidebar")
	}
}

func TestTheSidebarLeavesAZoomAlone(t *testing.T) {
	d := newDesk(t)
	d.Tmux("split-window", "-t", "work:0", "cat")
	d.Tmux("split-window", "-t", "work:1", "cat")
	d.Tmux("resize-pane", "-Z", "-t", "work:1")
	d.Run("muster", "sidebar", "--client", d.mine.Name)
	d.Tmux("resize-pane", "-Z", "-t", "work:0")
	d.press("1")
	d.Until("the zoomed window shows", func() bool { return d.mine.Pane() == d.Format("work:1", "#{pane_id}") })
	d.Until("the sidebar waits", func() bool { return d.Format("work:1", "#{@muster-panes}") == "zoomed" })
	d.sidebarIn("work:0")
	d.press("z")
	d.sidebarIn("work:1")
	d.Until("the first window has its zoom", func() bool { return d.Format("work:0", "#{window_panes}#{window_zoomed_flag}") == "21" })
}

func TestTheKeyTakesTheKeyboardInAndOutAndRenamesNothing(t *testing.T) {
	d := newDesk(t)
	d.Tmux("set-option", "-gw", "automatic-rename-format", "in #{?pane_in_mode,a mode,#{pane_current_command}}")
	format := d.Tmux("show-options", "-gw", "automatic-rename-format")
	own := d.mine.Pane()
	for range 2 {
		d.press("a")
		side := strings.Fields(d.sidebarIn("work:0"))[0]
		d.Until("the keyboard is in the sidebar", func() bool { return d.mine.Pane() == side })
		d.Screen(side, "muster")
		name := d.Format(side, "#{window_name}")
		rig.Equal(t, "the name that tmux would give", d.Format(side, "#{E:automatic-rename-format}"), name)
		d.press("a")
		d.Until("the keyboard is back", func() bool { return d.mine.Pane() == own })
		rig.Equal(t, "the name that it gives then", d.Format(own, "#{E:automatic-rename-format}"),
			d.Format(own, "in #{pane_current_command}"))
	}
	d.toggle()
	rig.Equal(t, "the user's format", d.Tmux("show-options", "-gw", "automatic-rename-format"), format)
}
