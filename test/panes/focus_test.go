package panes

import (
	"testing"

	"muster/test/rig"
	"muster/test/stage"
)

func TestAResultStaysUnseenUntilTheTerminalHasTheFocus(t *testing.T) {
	s := stage.New(t)
	s.Tmux("set-option", "-s", "focus-events", "on")
	terminal := s.Attach("work")
	a := s.AgentInPane(stage.Claude, "work")
	s.Tmux("select-window", "-t", a.Pane)
	terminal.Keys("-H", "1b", "5b", "4f")
	s.Until("tmux hears that the focus has gone", func() bool {
		return s.Tmux("list-clients", "-F",
			"#{m:*focused*,#{client_flags}}") == "0"
	})
	a.Event("Stop")
	s.Run("muster", "status", "--tmux")
	unseen := func() bool { return s.Board().Cards[0].Sessions[0].Unseen }
	rig.Equal(t, "that it is unseen", unseen(), true)
	terminal.Keys("-H", "1b", "5b", "49")
	s.Until("it is seen", func() bool { return !unseen() })
}

func TestAResultOutsideTmuxIsUnseenUntilItIsRead(t *testing.T) {
	s := stage.New(t)
	s.Agent(stage.Claude).Event("Stop", `"last_assistant_message":"All done."`)
	side := rig.Dashboard(s)
	s.Screen(side, "1 unseen")
	s.Tmux("send-keys", "-t", side, "i")
	s.Until("it is seen", func() bool { return !s.Board().Cards[0].Sessions[0].Unseen })
}
