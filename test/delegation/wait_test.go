package delegation

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

func TestWait(t *testing.T) {
	s := stage.New(t)
	a := s.Agent(stage.Claude)
	a.Event("UserPromptSubmit")
	r := a.Launch("sweep", "t1")
	r.Start("one", "two")
	session, group := a.SessionOf(a.Thread), s.Board().Cards[0].Sessions[0].Groups[0]
	state, err := s.Try("muster", "wait", session, "--timeout", "1ms")
	if state != "working" || err == nil || !strings.Contains(err.Error(), "still working") {
		t.Errorf("a time-out gives %q and %v", state, err)
	}
	if _, err := s.Try("muster", "wait", "nobody"); err == nil || !strings.Contains(err.Error(), `"nobody"`) {
		t.Errorf("an unknown id gives %v", err)
	}
	waits := 0
	waitFor := func(id string, cause func()) string {
		waits++
		out := s.Root + "/wait" + strconv.Itoa(waits)
		// A feed that follows the board makes this folder.
		s.Run("rm", "-rf", s.Store.Dir(store.Dismissed))
		s.Spawn(exec.Command("sh", "-c", `exec muster wait "$0" > "$1"`, id, out))
		s.Until("it follows the board", func() bool { _, err := s.Try("test", "-d", s.Store.Dir(store.Dismissed)); return err == nil })
		rig.Equal(t, "what is printed early", s.Read(out), "")
		cause()
		s.Until("it returns", func() bool { return s.Read(out) != "" })
		return strings.TrimSpace(s.Read(out))
	}
	rig.Equal(t, "an agent", waitFor(group.Agents[0].ID, func() { r.Finish("one") }), "done")
	rig.Equal(t, "a group", waitFor(group.ID, func() { r.Finish("two"); r.End("completed") }), "done")
	rig.Equal(t, "a session that asks", waitFor(session, func() { a.Event("PermissionRequest") }), "blocked")
	rig.Equal(t, "a row at rest", s.Run("muster", "wait", group.ID), "done")
	a.Event("PostToolUse")
	rig.Equal(t, "a session that is killed", waitFor(session, a.Kill), "exited")
}

func TestWaitSeesTheEndOfADismissedTask(t *testing.T) {
	s := rig.Delegating(t)
	task := rig.ClaudeParent(s, "default").Delegate("await go; say ok")
	s.Until("it runs", func() bool { return rig.Tasks(s)[0].Status == ledger.TaskRunning })
	s.Run("muster", "dismiss", task.ID)
	// A feed that follows the board makes this folder.
	s.Run("rm", "-rf", s.Store.Dir(store.Visits))
	s.Spawn(exec.Command("sh", "-c", `exec muster wait "$0" > "$HOME/state"`, task.ID))
	s.Until("it follows the board", func() bool { return disk.Stat(s.Store.Dir(store.Visits)).Exists() })
	s.Write(s.Home+"/go", "")
	s.Until("it returns", func() bool { return s.Read(s.Home+"/state") == "done\n" })
}

func TestWaitGivesTheOutcomeOfAProgramThatHasExited(t *testing.T) {
	s := stage.New(t)
	a := s.AgentInPane(stage.Claude, "work")
	a.Event("UserPromptSubmit")
	a.Event("Stop")
	a.Kill()
	rig.Equal(t, "the state", s.Run("muster", "wait", a.SessionOf(a.Thread)), "done")
}
