package tmux_test

import (
	"errors"
	"slices"
	"testing"

	"muster/internal/tmux"
	"muster/test/stage"
)

func find(s *stage.Stage, id string) tmux.Pane {
	panes, err := tmux.Tmux{Socket: s.Socket}.Panes()
	s.Check(err)
	return panes[slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.ID == id })]
}

func window(s *stage.Stage, session string) string {
	return s.Tmux("new-window", "-d", "-t", session+":", "-P", "-F", "#{pane_id}", "cat")
}

func TestAPaneIsGoneWithItsServer(t *testing.T) {
	s := stage.New(t)
	closed := find(s, window(s, "work")).Pane
	old := find(s, "%0").Pane
	s.Tmux("kill-pane", "-t", closed.ID)
	if err := tmux.Focus(closed, tmux.Asker{}); !errors.Is(err, tmux.ErrGone) {
		t.Errorf("a closed pane: %v", err)
	}
	s.KillTmux()
	if err := tmux.Focus(old, tmux.Asker{}); !errors.Is(err, tmux.ErrGone) {
		t.Errorf("no server: %v", err)
	}
	s.Tmux("-f", "/dev/null", "new-session", "-d", "cat")
	if err := tmux.Focus(old, tmux.Asker{}); !errors.Is(err, tmux.ErrGone) || find(s, "%0").Pane == old {
		t.Errorf("a reused id: %v", err)
	}
}

func TestFocusStaysInAGroupedSession(t *testing.T) {
	s := stage.New(t)
	target := find(s, window(s, "work")).Pane
	s.Tmux("new-session", "-d", "-s", "zwin", "-t", "work")
	first, second := s.Attach("work"), s.Attach("zwin")
	s.Check(tmux.Focus(target, tmux.Asker{Client: second.Name}))
	sessions := s.Tmux("list-clients", "-F", "#{session_name}")
	if second.Pane() != target.ID || first.Pane() != "%0" || sessions != "work\nzwin" {
		t.Errorf("the clients show %s and %s, in %q", first.Pane(), second.Pane(), sessions)
	}
}

func TestAPaneListedTwiceIsOneRow(t *testing.T) {
	s := stage.New(t)
	s.AgentInPane(stage.Claude, "work").Event("Stop")
	s.Tmux("new-session", "-d", "-t", "work")
	s.Shows(s.Board, "done")
}

func TestTitlesSurviveWithoutAUTF8Locale(t *testing.T) {
	s := stage.New(t)
	s.Tmux("select-pane", "-t", "%0", "-T", "⠹ 探索")
	t.Setenv("LANG", "C")
	if title := find(s, "%0").Title; title != "⠹ 探索" {
		t.Error(title)
	}
}

func TestAnotherProcessMayHaveACommaInItsSocket(t *testing.T) {
	got := tmux.ServerIn([]string{"TMUX_PANE=%1", "TMUX=/tmp/a,b/default,4711,0"})
	if got.Socket != "/tmp/a,b/default" || got.PID != 4711 {
		t.Errorf("got %+v", got)
	}
}
