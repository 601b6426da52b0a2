package main

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/stage"
)

// desk is a server with two clients: mine on "work", which has three windows, and theirs on "aside".
type desk struct {
	*stage.Stage
	mine, theirs *stage.Client
}

func newDesk(t *testing.T) desk {
	s := stage.New(t)
	s.Tmux("new-session", "-d", "-s", "aside", "cat")
	for _, window := range []string{"work:1", "work:2"} {
		s.Tmux("new-window", "-d", "-t", window, "cat")
	}
	d := desk{s, s.Attach("work"), s.Attach("aside")}
	t.Setenv("TMUX", s.Socket+","+s.Format("work:", "#{pid}")+",0")
	s.Run("muster", "install", "tmux")
	return d
}

// sidebars lists the panes that run muster, as "window pane pid left width".
func (d desk) sidebars() string {
	return d.Tmux("list-panes", "-a", "-f", "#{m:*muster*,#{pane_start_command}}", "-F",
		"#{session_name}:#{window_index} #{pane_id} #{pane_pid} #{pane_left} #{pane_width}")
}

func (d desk) sidebarIn(window string) (rest string) {
	d.T.Helper()
	d.Settles(func() string {
		var there bool
		if rest, there = strings.CutPrefix(d.sidebars(), window+" "); !there || strings.Contains(rest, "\n") {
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
	hooks, first, second, aside := d.Tmux("show-hooks", "-g")+d.Tmux("show-hooks", "-gw"), d.layout("work:0"), d.layout("work:1"), d.layout("aside:0")

	d.mine.Keys("C-b", "a")
	d.mine.Screen("No agents yet")
	process := d.sidebarIn("work:0")
	d.mine.Keys("C-b", "1")
	equal(t, "the sidebar", d.sidebarIn("work:1"), process)
	d.restores("work:0", first)
	equal(t, "the user's own hook", d.Tmux("show", "-gv", "@mine"), "fired")

	d.Tmux("new-window", "-t", "aside:1", "cat")
	equal(t, "the sidebar", d.sidebarIn("aside:1"), process)
	d.restores("work:1", second)
	d.Tmux("switch-client", "-c", d.mine.Name, "-t", "work:0")
	d.sidebarIn("work:0")

	d.mine.Keys("C-b", "a")
	d.restores("work:0", first)
	d.restores("aside:0", aside)
	equal(t, "sidebars", d.sidebars(), "")
	equal(t, "hooks", d.Tmux("show-hooks", "-g")+d.Tmux("show-hooks", "-gw"), hooks)
}

func TestTheSidebarHoldsNoWindowOpenAndOutlivesOne(t *testing.T) {
	d := newDesk(t)
	d.Write(d.Home+"/.config/muster/config.toml", "[sidebar]\nside = \"left\"\nwidth = 33\n")
	d.Tmux("select-window", "-t", "work:2")
	d.Run("muster", "sidebar", "--client", d.mine.Name)
	process := d.sidebarIn("work:2")
	equal(t, "its place", strings.HasSuffix(process, " 0 33"), true)

	d.mine.Keys("C-d")
	equal(t, "the sidebar", d.sidebarIn("work:0"), process)
	equal(t, "windows", d.Tmux("list-windows", "-t", "work", "-F", "#I"), "0\n1")

	d.Tmux("kill-window", "-t", "work:0")
	d.sidebarIn("work:1")
	d.mine.Keys("C-d")
	d.Until("the session ends", func() bool { return d.Tmux("list-sessions", "-F", "#S") == "aside" })
	equal(t, "sidebars", d.sidebars(), "")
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

func (d desk) agent(session, title string, events ...string) *stage.Agent {
	a := d.AgentInPane(board.Claude, session)
	for _, event := range append([]string{"UserPromptSubmit"}, events...) {
		a.Event(event, `"prompt":"`+title+`"`)
	}
	return a
}

// press presses a key after the prefix, once what the last one started has ended.
func (d desk) press(key string) {
	d.Until("tmux has no jobs", func() bool { return d.Tmux("show-messages", "-J") == "" })
	d.mine.Keys("C-b", key)
}

func (d desk) arrives(pane string) {
	d.T.Helper()
	d.Until("my client shows "+pane, func() bool { return d.mine.Pane() == pane })
}

func TestThePopupClosesOnAJump(t *testing.T) {
	d := newDesk(t)
	d.Tmux("new-session", "-d", "-s", "far", "cat")
	a, stayed := d.agent("far", "Over here"), d.theirs.Pane()
	d.mine.Keys("C-b", "A")
	d.mine.Screen("Over here", "activity", "tokens")
	d.theirs.Keys("x")
	d.mine.Keys("Enter")
	d.arrives(a.Pane)
	d.Until("the popup closes", func() bool { return !strings.Contains(d.mine.Screen(), "activity") })
	equal(t, "the other client's pane", d.theirs.Pane(), stayed)
}

func TestNextAndBack(t *testing.T) {
	d := newDesk(t)
	d.Tmux("new-session", "-d", "-s", "far", "cat")
	home, stayed := d.mine.Pane(), d.theirs.Pane()
	finished := d.agent("work", "finished", "Stop")
	oldest, newest := d.agent("far", "oldest", "PermissionRequest"), d.agent("work", "newest", "PermissionRequest")
	d.agent("work", "busy")
	equal(t, "the segment", d.Run("muster", "status", "--tmux"), "#[fg=magenta]◆ 2#[default] #[fg=yellow]● 1#[default] #[fg=green]✓ 1#[default]")
	for _, a := range []*stage.Agent{oldest, newest, finished, oldest} {
		d.press("g")
		d.arrives(a.Pane)
	}
	for _, pane := range []string{finished.Pane, newest.Pane, oldest.Pane, home} {
		d.press("G")
		d.arrives(pane)
	}
	oldest.Event("PostToolUse")
	newest.Event("PostToolUse")
	d.press("g")
	d.mine.Screen("nobody else needs you")
	equal(t, "the other client's pane", d.theirs.Pane(), stayed)
}

func TestAFinishedRowIsBoldUntilVisited(t *testing.T) {
	d := newDesk(t)
	side := dashboard(d.Stage)
	hooks := d.Tmux("show-hooks", "-g")
	d.agent("work", "cursor here")
	a := d.agent("work", "Unread", "Stop")
	bold := func() bool { return strings.Contains(d.Tmux("capture-pane", "-p", "-e", "-t", side), "\x1b[1mUnread") }
	d.Until("the row is bold", bold)
	d.Until("the visit is awaited", func() bool { return d.Format(a.Pane, "#{@muster-unseen}") == "1" })
	d.Tmux("select-window", "-t", a.Pane)
	d.Until("the row is plain", func() bool { return !bold() })
	d.Until("the hooks have gone", func() bool { return d.Tmux("show-hooks", "-g") == hooks })

	// What finishes in front of the user is seen.
	a.Event("UserPromptSubmit")
	d.Screen(side, "2 working")
	a.Event("StopFailure")
	d.Screen(side, "✗")
	d.Until("it is seen", func() bool { return !bold() })
}

func TestAlerts(t *testing.T) {
	d := newDesk(t)
	d.Write(d.Home+"/.config/muster/config.toml", `alerts = {bell = true, command = ["sh", "-c", "echo \"$1|$2\" >> ~/alerts", "notify"]}`)
	d.agent("work", "already", "PermissionRequest")
	dashboard(d.Stage)
	d.Screen(dashboard(d.Stage), "already")
	watched := d.agent("aside", "watched")
	d.Tmux("select-window", "-t", watched.Pane)
	watched.Event("PermissionRequest")

	a := d.agent("work", "hidden")
	r := a.Launch("sweep", "t1")
	r.Start("one", "two")
	r.Finish("one")
	a.Event("PermissionRequest", `"tool_name":"Bash","tool_input":{"command":"#(touch ~/ran) #{pid} #[fg=red]%Y $(touch ~/ran);"}`)
	d.theirs.Screen("muster: claude needs you in shop: Allow: #(touch ~/ran) #{pid} # [fg=red]%Y $(touch ~/ran);")
	r.Finish("two")
	r.End("completed")
	d.mine.Screen("muster: sweep done in shop: 2 of 2 agents done")
	d.agent("work", "last", "PermissionRequest")
	want := "muster: claude needs you|in shop: Allow: #(touch ~/ran) #{pid} #[fg=red]%Y $(touch ~/ran);\n" +
		"muster: sweep done|in shop: 2 of 2 agents done\nmuster: claude needs you|in shop: Allow:\n"
	d.Until("three alerts", func() bool { return strings.Count(d.Read(d.Home+"/alerts"), "\n") >= 3 })
	equal(t, "alerts", strings.Join(slices.Sorted(strings.Lines(d.Read(d.Home+"/alerts"))), ""), strings.Join(slices.Sorted(strings.Lines(want)), ""))
	equal(t, "what ran", d.Run("ls", d.Home), "alerts")
}

func TestInstallTmuxKeepsTheUsersBindings(t *testing.T) {
	s := stage.New(t)
	const own = "set -g mouse on\nbind g display mine"
	s.Write(s.Home+"/.tmux.conf", own)
	s.Run("muster", "install", "tmux")
	s.Run("muster", "install", "tmux")
	equal(t, "lines", strings.Count(s.Read(s.Home+"/.tmux.conf"), "\n"), 2)
	s.Tmux("source-file", s.Home+"/.tmux.conf")
	if keys := s.Tmux("list-keys", "-T", "prefix"); !strings.Contains(keys, "display-message mine") || strings.Count(keys, "muster ") != 3 {
		t.Error(keys)
	}
	s.Run("muster", "uninstall", "tmux")
	equal(t, "the file", s.Read(s.Home+"/.tmux.conf"), own)
}
