package panes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/tmux"
	"muster/test/rig"
	"muster/test/stage"
)

func TestThePopupClosesOnAJump(t *testing.T) {
	d := newDesk(t)
	d.Tmux("new-session", "-d", "-s", "far", "cat")
	a := d.agent("far", "Over here")
	stayed := d.theirs.Pane()
	d.mine.Keys("C-b", "A")
	d.mine.Screen("Over here", "activity", "context")
	d.theirs.Keys("x")
	d.mine.Keys("Enter")
	d.arrives(a.Pane)
	d.Until("the popup closes", func() bool { return !strings.Contains(d.mine.Screen(), "activity") })
	rig.Equal(t, "the other client's pane", d.theirs.Pane(), stayed)
}

func TestNextAndBack(t *testing.T) {
	d := newDesk(t)
	d.Tmux("new-session", "-d", "-s", "far", "cat")
	home := d.mine.Pane()
	stayed := d.theirs.Pane()
	finished := d.agent("work", "finished", "Stop")
	oldest := d.agent("far", "oldest", "PermissionRequest")
	newest := d.agent("work", "newest", "PermissionRequest")
	d.agent("work", "busy")
	rig.Equal(t, "the segment", d.Run("muster", "status", "--tmux"),

		"#[fg=brightmagenta,bg=black] ◆ 2 #[default]#[fg=brightyellow,bg=black] ● 1 #[default]#[fg=brightgreen,bg=black] ✓ 1 #[default]")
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
	rig.Equal(t, "the other client's pane", d.theirs.Pane(), stayed)
}

func TestAFinishedRowIsMarkedUntilVisited(t *testing.T) {
	d := newDesk(t)
	side := rig.Dashboard(d.Stage)
	d.agent("work", "cursor here")
	a := d.agent("work", "Unread", "Stop")
	marked := func() bool { return strings.Contains(d.Tmux("capture-pane", "-p", "-t", side), "★") }
	d.Until("the row is marked", marked)
	hooked := func() bool { return strings.Contains(d.Tmux("show-hooks", "-g"), "[7301]") }
	d.Until("the visit is awaited", func() bool { return d.Format(a.Pane, "#{@muster-unseen}") == "1" && hooked() })
	d.Tmux("select-window", "-t", a.Pane)
	d.Until("the row is plain", func() bool { return !marked() })
	d.Until("the hooks have gone", func() bool { return !hooked() })

	// What finishes in front of the user is seen.
	a.Event("UserPromptSubmit")
	d.Screen(side, "2 working")
	a.Event("StopFailure")
	d.Screen(side, "✗")
	d.Until("it is seen", func() bool { return !marked() })
}

func TestNextSaysWhoWaitsOnAnotherServer(t *testing.T) {
	d := newDesk(t)
	first := d.Socket
	d.Socket = d.Root + "/second"
	d.Serve(d.Socket, 50, "-s", "work", "cat")
	d.agent("work", "far away", "PermissionRequest")
	d.Socket = first
	want := "muster: claude needs you in shop, on another server: tmux -S " + d.Root + "/second"
	d.press("g")
	d.mine.Screen(want)

	// A jump to a finished agent does not hide the one that is blocked.
	near := d.agent("work", "near", "Stop")
	d.press("g")
	d.arrives(near.Pane)
	d.mine.Screen(want)
}

func TestAMessageReachesEachClientAndFreezesNoPane(t *testing.T) {
	d := newDesk(t)
	server := tmux.Tmux{Socket: d.Socket}
	clients, err := server.Clients()
	d.Check(err)
	for i, c := range []*stage.Client{d.mine, d.theirs} {
		// Under load a message may be over before the screen is read, so each try has its own.
		try := 0
		d.Until("a pane's new output and the message show together", func() bool {
			try++
			message := fmt.Sprintf("message %d.%d!", i, try)
			output := fmt.Sprintf("output %d.%d!", i, try)
			d.Check(server.Say(message, clients...))
			c.Screen(message)
			d.Tmux("send-keys", "-t", c.Pane(), output, "Enter")
			return strings.Contains(c.Screen(output), message)
		})
	}
}

func TestAlerts(t *testing.T) {
	d := newDesk(t)
	d.Write(d.Home+"/.config/muster/config.toml", `alerts = {bell = true, command = ["sh", "-c", "echo \"$1|$2\" >> ~/alerts", "notify"]}`)
	d.agent("work", "already", "PermissionRequest")
	rig.Dashboard(d.Stage)
	d.Screen(rig.Dashboard(d.Stage), "already")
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
	sorted := func(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }
	rig.Equal(t, "alerts", sorted(d.Read(d.Home+"/alerts")), sorted(want))
	rig.Equal(t, "what ran", d.Run("ls", d.Home), "alerts")
}
