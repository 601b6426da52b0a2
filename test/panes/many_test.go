package panes

import (
	"fmt"
	"strings"
	"testing"

	"muster/test/rig"
	"muster/test/stage"
)

func TestThirtyAgents(t *testing.T) {
	d := newDesk(t)
	var agents []*stage.Agent
	for i := range 30 {
		agents = append(agents, d.agent("work", fmt.Sprintf("job-%02d", i)))
	}
	agents[27].Event("PermissionRequest")
	agents[28].Event("Stop")
	agents[29].Event("StopFailure")
	side := rig.Dashboard(d.Stage)
	d.Tmux("split-window", "-v", "-l", "30", "-t", side, "cat")
	d.Screen(side, "more  ◆ 1 ✗ 1")

	d.Tmux("rename-window", "-t", agents[20].Pane, "payments")
	d.Tmux("send-keys", "-t", side, "/paym", "Enter")
	if screen := d.Screen(side, "job-20", "esc clears"); strings.Count(screen, "job-") != 1 {
		t.Errorf("more than the window's agent:\n%s", screen)
	}
	d.Tmux("send-keys", "-t", side, "/", "C-u", "Enter", "z")
	d.Screen(side, "▸", "space unfold")

	d.Until("the visit is awaited", func() bool { return d.Format(agents[28].Pane, "#{@muster-unseen}") == "1" })
	d.Tmux("send-keys", "-t", side, "m")
	d.Screen(side, "Marked 2 results as seen.")
	if segment := d.Run("muster", "status", "--tmux"); strings.Contains(segment, "✗") || strings.Contains(segment, "green") {
		t.Errorf("the status line still counts results: %s", segment)
	}
	rig.Equal(t, "the pane's mark", d.Format(agents[28].Pane, "#{@muster-unseen}"), "")

	d.mine.Keys("C-b", "A")
	d.mine.Screen("job-27")
	d.mine.Keys("Enter")
	d.arrives(agents[27].Pane)
}
