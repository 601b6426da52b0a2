package panes

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/hookrecv"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

// hook records an event, and runs to its end the announcer that a hook would start.
func (d desk) hook(a *stage.Agent, event string, fields ...string) {
	d.T.Helper()
	a.Event(event, fields...)
	d.Run("muster", hookrecv.AnnounceCommand, a.SessionOf(a.Thread))
}

// longAtWork starts an agent that was prompted a minute ago.
func (d desk) longAtWork(title string) *stage.Agent {
	a := d.AgentInPane(stage.Claude, "work")
	d.Check(a.Deliver(d.Store, a.Payload("UserPromptSubmit", `"prompt":"`+title+`"`), time.Now().Add(-time.Minute)))
	return a
}

func TestAlertsNeedNoDashboard(t *testing.T) {
	d := newDesk(t)
	alerts := rig.LogAlerts(d.Stage, "")
	d.hook(d.agent("work", "short"), "Stop")
	watched := d.longAtWork("watched")
	d.Tmux("select-window", "-t", watched.Pane)
	d.hook(watched, "StopFailure")
	d.Tmux("select-window", "-t", "work:0")
	settled := d.agent("work", "settled", "PermissionRequest")
	d.hook(settled, "PostToolUse")
	rig.Equal(t, "alerts for a short turn, the pane in view and a request that a hook settled", alerts(), "")

	d.hook(d.longAtWork("long"), "Stop", `"last_assistant_message":"All done"`)
	d.hook(d.agent("work", "broke"), "StopFailure", `"last_assistant_message":"Credit balance is too low"`)
	asker := d.agent("work", "asker")
	d.hook(asker, "PermissionRequest", `"tool_name":"Bash","tool_input":{"command":"make"}`)
	d.hook(asker, "Notification")
	rig.Equal(t, "alerts", alerts(), "muster: claude finished|in shop: All done\n"+
		"muster: claude failed|in shop: Credit balance is too low\nmuster: claude needs you|in shop: Allow: make\n")
}

func TestAnEndingIsAnnouncedOnceTheAgentRests(t *testing.T) {
	d := newDesk(t)
	alerts := rig.LogAlerts(d.Stage, "")
	a := d.longAtWork("slow hooks")
	a.Says("busy", "")
	a.Event("Stop")
	announcer := d.Spawn(exec.Command("muster", hookrecv.AnnounceCommand, a.SessionOf(a.Thread)))
	d.Until("it has looked", func() bool { return d.Read(d.Store.Path(store.Panes, a.SessionOf(a.Thread))) != "" })
	rig.Equal(t, "alerts while it is busy", alerts(), "")
	a.Says("idle", "")
	d.Until("the announcer ends", func() bool { _, alive := proc.Lookup(announcer.PID); return !alive })
	rig.Equal(t, "alerts", alerts(), "muster: claude finished|in shop: slow hooks\n")
}

func TestTheHookStartsAnAnnouncer(t *testing.T) {
	d := newDesk(t)
	rig.LogAlerts(d.Stage, "bell = true")
	a := d.Adopt(stage.Claude, 0, "")
	a.Thread = "thread"
	d.Write(d.Root+"/event", a.Payload("StopFailure", `"last_assistant_message":"No credit"`))
	script := fmt.Sprintf("CLAUDE_PID=$$ muster hook claude < %s/event; read line", d.Root)
	pane := d.Tmux("new-window", "-d", "-t", "work:", "-P", "-F", "#{pane_id}", d.Program("claude"), "-c", script)
	d.mine.Screen("muster: claude failed in shop: No credit")
	rig.Equal(t, "the window's mark", d.Format(pane, "#{@muster}"), "✗")
	d.Until("the announcer ends", func() bool {
		id := "claude-" + d.Format(pane, "#{pane_pid}") + "-"
		return !slices.ContainsFunc(proc.All(), func(p proc.Info) bool {
			return strings.Contains(strings.Join(proc.Args(p.PID), " "), hookrecv.AnnounceCommand+" "+id)
		})
	})
}

func TestAlertsOnPicksTheOccasions(t *testing.T) {
	d := newDesk(t)
	alerts := rig.LogAlerts(d.Stage, `on = ["failed"]`)
	d.hook(d.longAtWork("long"), "Stop")
	d.hook(d.agent("work", "asker"), "PermissionRequest")
	d.hook(d.agent("work", "broke"), "StopFailure", `"last_assistant_message":"No credit"`)
	rig.Equal(t, "alerts", alerts(), "muster: claude failed|in shop: No credit\n")

	rig.LogAlerts(d.Stage, `on = ["done"]`)
	_, err := d.Try("muster", "status")
	if err == nil || !strings.Contains(err.Error(), `alerts.on takes "needs-you", "failed" and "finished", not "done"`) {
		t.Errorf("an unknown occasion gives %v", err)
	}
}

func TestADeathIsAlertedOnceByWhoeverSeesIt(t *testing.T) {
	d := newDesk(t)
	alerts := rig.LogAlerts(d.Stage, "")
	a := d.agent("work", "Doomed")
	a.Kill()
	for range 2 {
		rig.Equal(t, "the segment", d.Run("muster", "status", "--tmux"), "#[fg=brightred,bg=black] ✗ 1 #[default]")
	}
	rig.Equal(t, "the window's mark", d.Format(a.Pane, "#{@muster}"), "✗")
	d.agent("work", "Second").Kill()
	side := rig.Dashboard(d.Stage)
	d.Screen(side, "Doomed", "died mid-turn")
	d.Until("the second alert", func() bool { return strings.Contains(alerts(), "Second") })
	rig.Equal(t, "alerts", alerts(), "muster: claude died mid-turn|in shop: Doomed\nmuster: claude died mid-turn|in shop: Second\n")
	d.Tmux("send-keys", "-t", side, "g", "d")
	d.Until("the row goes", func() bool { return strings.Count(d.Screen(side), "died mid-turn") == 1 })
}

func TestAWindowHoldsItsMostUrgentMarkUntilVisited(t *testing.T) {
	d := newDesk(t)
	hooks := d.Tmux("show-hooks", "-g")
	finished, asker := d.agent("work", "finished"), d.agent("work", "asker")
	d.Tmux("join-pane", "-d", "-s", asker.Pane, "-t", finished.Pane)
	mark := func() string { return d.Format(finished.Pane, "#{@muster}") }
	d.hook(finished, "Stop")
	rig.Equal(t, "the mark of a result", mark(), "✓")
	d.hook(asker, "PermissionRequest")
	rig.Equal(t, "the mark with a request", mark(), "◆")
	d.hook(asker, "PostToolUse")
	rig.Equal(t, "the mark once that is answered", mark(), "✓")
	d.hook(asker, "PermissionRequest")
	rig.Equal(t, "another window's mark", d.Format("work:0", "#{@muster}"), "")

	d.Tmux("select-window", "-t", finished.Pane)
	d.Until("the mark and the hooks have gone", func() bool { return mark() == "" && d.Tmux("show-hooks", "-g") == hooks })
	d.Tmux("select-window", "-t", "work:0")
	d.hook(asker, "Notification")
	rig.Equal(t, "the mark of a request that was visited", mark(), "")
}

func TestMarkingAResultAsSeenUnmarksItsWindow(t *testing.T) {
	d := newDesk(t)
	finished := d.agent("work", "finished", "Stop")
	mark := func() string { return d.Format(finished.Pane, "#{@muster}") }
	side := rig.Dashboard(d.Stage)
	d.Screen(side, "★")
	d.Until("the window has the mark of a result", func() bool { return mark() == "✓" })
	d.Tmux("send-keys", "-t", side, "m")
	d.Until("the mark has gone", func() bool { return mark() == "" })
}

func TestNextGoesToEachInTurn(t *testing.T) {
	d := newDesk(t)
	blocked := d.agent("work", "blocked", "PermissionRequest")
	a, b := d.agent("work", "A", "Stop"), d.agent("work", "B", "Stop")
	for _, want := range []*stage.Agent{blocked, a, b, blocked} {
		d.press("g")
		d.arrives(want.Pane)
	}
}

func TestBackUndoesAJumpFromThePopup(t *testing.T) {
	d := newDesk(t)
	home := d.mine.Pane()
	a := d.agent("work", "Over here")
	d.press("A")
	d.mine.Screen("Over here")
	d.mine.Keys("Enter")
	d.arrives(a.Pane)
	d.press("G")
	d.arrives(home)
}

func TestEachWaitingGroupAlertsWithItsQuestion(t *testing.T) {
	d := newDesk(t)
	alerts := rig.LogAlerts(d.Stage, "")
	busy := d.agent("work", "Lead")
	want := ""
	for _, c := range [][2]string{{"gone", "export"}, {"gone", "import"}, {busy.Thread, "search"}} {
		d.Run("muster", "workflow", "update", c[1], "--thread", c[0], "--status", "waiting", "--progress", "Ship the "+c[1]+"?")
		want += "muster: " + c[1] + " needs you|in shop: Ship the " + c[1] + "?\n"
		d.Until("the alert for "+c[1], func() bool { return alerts() == want })
	}
	d.hook(busy, "Stop")
	rig.Equal(t, "the alerts once the lead rests", alerts(), want)
}
