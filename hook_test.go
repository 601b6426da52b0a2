package main

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/stage"
)

// hookLine is a shell command that fires a hook as an agent would.
func hookLine(s *stage.Stage, provider, thread, event string) string {
	path := fmt.Sprintf("%s/%s-%s.json", s.Root, thread, event)
	s.Write(path, fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q}`, event, thread, s.Repo))
	return fmt.Sprintf("sh -c 'muster hook %s; true' < %s\n", provider, path)
}

// agentScript is a command that runs a script as a process with an agent's name.
func agentScript(s *stage.Stage, name, file, script string) string {
	s.Write(s.Root+"/"+file, script+"true\n")
	return s.Program(name) + " " + s.Root + "/" + file
}

func inPane(s *stage.Stage, command string) string {
	pane := s.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", command)
	s.Screen(pane, "ready")
	return pane
}

const waits = "echo ready; read line\n"

func TestAnInnerAgentCannotTakeTheRow(t *testing.T) {
	s := stage.New(t)
	// It resumes the outer one's thread, and inherits its CLAUDE_PID.
	hook := func(event string) string { return hookLine(s, "claude", "t", event) }
	inner := agentScript(s, "claude", "inner", hook("SessionStart")+hook("Stop")+waits+hook("SessionEnd"))
	outer := agentScript(s, "claude", "outer", "export CLAUDE_PID=$$\n"+hook("UserPromptSubmit")+inner+"\necho over; read line\n")
	// A launcher of the same name is no agent.
	pane := inPane(s, agentScript(s, "claude", "launcher", outer+"\n"))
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
	hooks := hookLine(s, "codex", "a", "UserPromptSubmit") + hookLine(s, "codex", "b", "Stop")
	inPane(s, agentScript(s, "codex", "daemon", hooks+waits)+" app-server")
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
	side := dashboard(s)
	s.Screen(side, "no hooks: muster install opencode")
	s.Run("muster", "install", "opencode")
	s.Until("the hint goes", func() bool { return !strings.Contains(s.Screen(side), "no hooks") })
}

func TestAnAgentThatDoesNotGoByItsName(t *testing.T) {
	for _, name := range []string{"node", "2.1.165"} {
		s := stage.New(t)
		inner := agentScript(s, name, "inner", hookLine(s, "claude", "inner", "Stop")+waits)
		inPane(s, agentScript(s, "claude", "outer", "export CLAUDE_PID=$$\n"+hookLine(s, "claude", "outer", "UserPromptSubmit")+inner+"\n"))
		s.Shows(s.Board, "working")
	}
}
