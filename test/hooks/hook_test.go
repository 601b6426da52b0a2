package hooks

import (
	"strings"
	"testing"

	"muster/test/rig"
	"muster/test/stage"
)

func TestAnInnerAgentCannotTakeTheRow(t *testing.T) {
	s := stage.New(t)
	// It resumes the outer one's thread, and inherits its CLAUDE_PID.
	hook := func(event string) string { return rig.HookLine(s, "claude", "t", event) }
	inner := rig.AgentScript(s, "claude", "inner", hook("SessionStart")+hook("Stop")+rig.Waits+hook("SessionEnd"))
	outer := rig.AgentScript(s, "claude", "outer", "export CLAUDE_PID=$$\n"+hook("UserPromptSubmit")+inner+"\necho over; read line\n")
	// A launcher of the same name is no agent.
	pane := rig.InPane(s, rig.AgentScript(s, "claude", "launcher", outer+"\n"))
	s.Shows(s.Board, "working")
	s.Tmux("send-keys", "-t", pane, "Enter")
	s.Screen(pane, "over")
	s.Shows(s.Board, "working")
	if s.Board().Cards[0].Sessions[0].Pane != pane {
		t.Error("the outer agent has lost its pane")
	}
}

func TestADaemonsHooksClaimNoPane(t *testing.T) {
	s := stage.New(t)
	hooks := rig.HookLine(s, "codex", "a", "UserPromptSubmit") + rig.HookLine(s, "codex", "b", "Stop")
	rig.InPane(s, rig.AgentScript(s, "codex", "daemon", hooks+rig.Waits)+" app-server")
	s.Shows(s.Board, "working | done")
	for _, row := range s.Board().Sessions() {
		if row.Pane != "" {
			t.Errorf("%s claims %s", row.Thread, row.Pane)
		}
	}
}

func TestAnAgentWithoutHooksGetsAHint(t *testing.T) {
	s := stage.New(t)
	s.AgentInPane(stage.OpenCode, "work")
	side := rig.Dashboard(s)
	s.Screen(side, "no hooks: muster install opencode")
	s.Run("muster", "install", "opencode")
	s.Until("the hint goes", func() bool { return !strings.Contains(s.Screen(side), "no hooks") })
}

func TestAnAgentThatDoesNotGoByItsName(t *testing.T) {
	for _, name := range []string{"node", "2.1.165"} {
		s := stage.New(t)
		inner := rig.AgentScript(s, name, "inner", rig.HookLine(s, "claude", "inner", "Stop")+rig.Waits)
		rig.InPane(s, rig.AgentScript(s, "claude", "outer",
			"export CLAUDE_PID=$$\n"+rig.HookLine(s, "claude", "outer", "UserPromptSubmit")+inner+"\n"))
		s.Shows(s.Board, "working")
	}
}
