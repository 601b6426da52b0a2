package panes

import (
	"strings"
	"testing"

	"muster/test/rig"
	"muster/test/stage"
)

func TestEnterCrossesSessionsAndMovesOneClient(t *testing.T) {
	s := stage.New(t)
	s.Tmux("new-session", "-d", "-s", "far", "cat")
	s.Tmux("new-session", "-d", "-s", "aside", "cat")
	a := s.AgentInPane(stage.Claude, "far")
	a.Launch("sweep", "t1").Start("alpha")
	side := rig.Dashboard(s)
	mine, theirs := s.Attach("work"), s.Attach("aside")
	stayed := theirs.Pane()
	s.Screen(side, "sweep", "alpha")
	mine.Keys("G", "Enter")
	s.Until("my client shows the agent", func() bool { return mine.Pane() == a.Pane })
	if theirs.Pane() != stayed {
		t.Error("the other client moved")
	}
}

func TestADismissalReachesEveryDashboardAndLasts(t *testing.T) {
	s := stage.New(t)
	s.AgentInPane(stage.Claude, "work").Launch("sweep", "t1").Start("alpha")
	one, two := rig.Dashboard(s), rig.Dashboard(s)
	s.Screen(one, "sweep")
	s.Screen(two, "sweep")
	s.Tmux("send-keys", "-t", one, "j", "d")
	s.Until("the group leaves the other dashboard", func() bool { return !strings.Contains(s.Screen(two), "sweep") })
	if got := s.Run("muster", "status"); strings.Contains(got, "sweep") {
		t.Error(got)
	}
	s.Screen(one, "u undoes")
	s.Tmux("send-keys", "-t", one, "u")
	s.Screen(two, "sweep")
}

func TestDemo(t *testing.T) {
	s := stage.New(t)
	t.Setenv("TMPDIR", s.Home)
	pane := rig.Dashboard(s, "demo")
	s.Screen(pane, "review-changes", "✗1", "Plan 1/1 → Review", "Allow: rm -rf build/", "XLSX export")
	if options := s.Tmux("show-options", "-p", "-t", pane); options != "" {
		t.Errorf("the demo set options of its pane: %s", options)
	}
	s.Tmux("send-keys", "-t", pane, "Tab", "a")
	s.Screen(pane, "y allow once")
	// The choices are dim for as long as keys are ignored.
	s.Until("the form takes keys", func() bool {
		return strings.Contains(s.Tmux("capture-pane", "-p", "-e", "-t", pane), " allow once")
	})
	s.Tmux("send-keys", "-t", pane, "y")
	s.Screen(pane, "Migrated 1,204")
	s.Tmux("send-keys", "-t", pane, "q")
	s.Until("the demo has left nothing behind", func() bool { return s.Run("ls", "-A", s.Home) == "" })
}
