package hooks

import (
	"strings"
	"testing"

	"muster/internal/delegate"
	"muster/test/rig"
	"muster/test/stage"
)

func TestUndoTakesEveryIDThatDismissTook(t *testing.T) {
	s := stage.New(t)
	a := s.Agent(stage.Claude)
	a.Launch("x", "t1").End("completed")
	session := s.Board().Cards[0].Sessions[0]
	a.Event("SessionEnd", `"reason":"prompt_input_exit"`)
	a.Kill()
	for _, id := range []string{session.ID, session.Groups[0].ID, "wf_x"} {
		s.Run("muster", "dismiss", id)
		if _, err := s.Try("muster", "dismiss", "--undo", id+"x"); err == nil || !strings.Contains(err.Error(), "nothing that was") {
			t.Errorf("undoing a mistyped id: %v", err)
		}
		s.Shows(s.Board, "")
		s.Run("muster", "dismiss", "--undo", id)
		s.Shows(s.Board, "exited [x:done]")
		s.Run("muster", "dismiss", "--undo", id)
	}
}

func TestUndoOutlastsTheDashboard(t *testing.T) {
	s := stage.New(t)
	a := s.AgentInPane(stage.Claude, "work")
	a.Launch("sweep", "t1")
	first := rig.Dashboard(s)
	s.Screen(first, "sweep")
	s.Tmux("send-keys", "-t", first, "j", "d")
	s.Screen(first, "u undoes")
	s.Tmux("send-keys", "-t", first, "q")
	a.Launch("other", "t2")
	s.Run("muster", "dismiss", "wf_other")
	s.Run("muster", "dismiss", "--undo", "wf_other")
	second := rig.Dashboard(s)
	s.Screen(second, "other")
	s.Tmux("send-keys", "-t", second, "u")
	s.Screen(second, "sweep")
	s.Tmux("send-keys", "-t", second, "u")
	s.Screen(second, "Nothing to undo")
}

func TestADismissedGroupReturnsWithEachQuestion(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	p.Delegate("say ok", rig.In("a"))
	s.Shows(s.Board, "done [g:done a:done]")
	for _, question := range []string{"CSV?", "XLSX?"} {
		s.Run("muster", "dismiss", s.Board().Cards[0].Sessions[0].Groups[0].ID)
		s.Shows(s.Board, "done")
		rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"waiting","progress":"`+question+`"}`)
		s.Shows(s.Board, "waiting [g:waiting a:done]")
	}
	rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","status":"completed"}`)
	s.Shows(s.Board, "done")
}
