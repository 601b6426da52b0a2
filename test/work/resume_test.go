package work

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"muster/hookrecv"
	"muster/internal/board"
	"muster/internal/launch"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

func (m machine) history(words ...string) []map[string]string {
	var list struct{ Sessions []map[string]string }
	m.Check(json.Unmarshal([]byte(m.Run("muster", append([]string{"history", "--json"}, words...)...)), &list))
	return list.Sessions
}

func TestWhichSessionsStay(t *testing.T) {
	closePane := func(m machine, s launch.Started) { m.Tmux("kill-pane", "-t", s.Pane) }
	restart := func(m machine, _ launch.Started) { m.restartTmux() }
	type step = func(machine, launch.Started)
	says := func(line string) step { return func(m machine, s launch.Started) { m.tell(s, line) } }
	left := func(m machine, _ launch.Started) { m.Shows(m.Board, "") }
	for name, c := range map[string]struct {
		steps []step
		stays bool
	}{
		"it crashed":                  {[]step{says("kill -9 $$")}, true},
		"it crashed at rest":          {[]step{says("hook Stop; kill -9 $$")}, true},
		"its server went":             {[]step{restart}, true},
		"it was quit":                 {[]step{machine.quit}, false},
		"it was quit, then a restart": {[]step{machine.quit, restart}, false},
		"its pane was closed":         {[]step{closePane}, false},
		"that, then a restart":        {[]step{closePane, left, restart}, false},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			s := m.start("--here")
			for _, step := range c.steps {
				step(m, s)
			}
			want := map[bool]string{true: "exited"}[c.stays]
			m.Shows(m.Board, want)
			m.Agent(stage.Claude).Event("SessionEnd") // The latest record stays in any case.
			hookrecv.Sweep(m.Store, time.Now().Add(13*24*time.Hour))
			m.Shows(m.Board, want)
			rig.Equal(t, "the resumable", len(m.Board().Resumable()) == 1, c.stays)
			hookrecv.Sweep(m.Store, time.Now().Add(15*24*time.Hour))
			m.Shows(m.Board, "")
			rig.Equal(t, "the history", len(m.history()), 1)
		})
	}
}

func TestAClosedPaneIsNoCrashWhileItsShellLingers(t *testing.T) {
	s := stage.New(t)
	agent := rig.AgentScript(s, "claude", "agent", rig.HookLine(s, "claude", "t", "UserPromptSubmit")+rig.Waits)
	pane := rig.InPane(s, "trap '' HUP; "+agent+"; while [ -e "+s.Root+"/agent ]; do sleep 0.1; done")
	s.Shows(s.Board, "working")
	s.Tmux("kill-pane", "-t", pane)
	s.Shows(s.Board, "")
}

func TestARebootUnderAnotherNameCutsSessionsOff(t *testing.T) {
	m := newMachine(t)
	row := m.inPane(m.start("x").Pane)
	m.Check(store.Update(m.Store, m.Store.Path(store.Sessions, row.ID), func(r *session.Record) {
		r.Machine.Boot, r.Machine.Namespace = "earlier", "another"
	}))
	m.Until("it is resumable", func() bool {
		ids := m.Board().Resumable()
		return len(ids) == 1 && ids[0] == row.ID
	})
}

func TestResumeBringsEachBackOnceAsItWas(t *testing.T) {
	m := newMachine(t)
	t.Setenv("CLAUDE_CONFIG_DIR", m.Home+"/other")
	one := m.start("one", "--", "--disallowedTools", "Bash", "Edit", "--dangerously-skip-permissions")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	m.start("two")
	first := m.inPane(one.Pane)
	m.refuses("still open, in the pane "+one.Pane, "resume", first.ID)
	for range 2 {
		m.restartTmux()
		side := rig.Dashboard(m.Stage)
		m.Screen(side, "2 sessions cut off", "cut off")
		m.Tmux("send-keys", "-t", side, "A")
		m.Shows(m.Board, "idle | idle")
		m.Screen("work:one", "ready")
		m.Screen("work:two", "ready")
		one.Pane = m.Format("work:one", "#{pane_id}")
		args := "--resume " + first.Thread + " --permission-mode plan --disallowedTools Bash Edit"
		rig.Equal(t, "the run", strings.Join(strings.Fields(m.ran(one)), " "), one.Path+" "+m.Home+"/other "+args)
		rig.Equal(t, "the title", m.inPane(one.Pane).Title, "Add the export")
		rig.Equal(t, "what --all now resumes", len(m.report("resume", "--all").Started), 0)
		m.refuses("still open", "resume", first.Thread)
	}
	m.refuses("no past session", "resume", "nothing")
}

func TestEnterResumesACrashedAgentInItsPane(t *testing.T) {
	m := newMachine(t)
	m.Attach("work")
	s := m.start("x")
	side := rig.Dashboard(m.Stage)
	m.tell(s, "kill -9 $$")
	m.Screen(side, "died mid-turn", "★", "↵ resume")
	m.Tmux("send-keys", "-t", side, "m")
	m.Screen(side, "cut off")
	m.Tmux("send-keys", "-t", side, "Enter")
	m.Shows(m.Board, "idle")
	rig.Equal(t, "its pane", rig.OnlySession(m.Stage).Pane, s.Pane)
}

func TestAResumedConversationIsOneRowWithItsGroups(t *testing.T) {
	s := stage.New(t)
	first, second := s.Agent(stage.Claude), s.Agent(stage.Claude)
	first.Event("UserPromptSubmit", `"prompt":"Review"`)
	first.Launch("review", "t1").Start("a")
	first.Kill()
	second.Thread = first.Thread
	second.Event("SessionStart", `"source":"resume"`)
	s.Shows(s.Board, "idle [review:stopped a:stopped]")
}

func TestACardStaysWhileItHoldsWork(t *testing.T) {
	m := newMachine(t)
	s, idle := m.start("x"), m.start("idle")
	m.Write(s.Path+"/b", "work\n")
	m.quit(s)
	m.quit(idle)
	cards := func() (paths string) {
		for _, card := range m.status().Cards {
			paths += card.Path
		}
		return paths
	}
	rig.Equal(t, "the cards", cards(), s.Path)
	m.Agent(stage.Claude).Event("SessionEnd")
	hookrecv.Sweep(m.Store, time.Now().Add(30*24*time.Hour))
	rig.Equal(t, "the cards a month on", cards(), s.Path)
	side := rig.Dashboard(m.Stage)
	m.Screen(side, "▌shop/x ─", "?1", "↵ resume")
	m.Tmux("send-keys", "-t", side, "d")
	m.Screen(side, "No agents")
	m.Run("muster", "dismiss", "--undo", s.Path)
	m.Run("sh", "-ec", `cd "$0"; git add .; git commit -qm Work`, s.Path)
	rig.Equal(t, "the cards after a commit", cards(), s.Path)
	m.Run("sh", "-ec", "git merge -q --squash x; git commit -qm Squashed")
	rig.Equal(t, "the cards after a squash", cards(), "")
}

func TestTheHistory(t *testing.T) {
	m := newMachine(t)
	m.Attach("work")
	s, gone := m.start("x"), m.start("gone")
	row := m.inPane(s.Pane)
	m.quit(s)
	m.quit(gone)
	m.Agent(stage.Claude).Event("SessionEnd")
	hookrecv.Sweep(m.Store, time.Now().Add(time.Hour))
	past := m.history("EXPORT", "worktrees/x")
	if len(past) != 1 || past[0]["id"] != row.ID || past[0]["thread"] != row.Thread || past[0]["path"] != s.Path {
		t.Fatalf("the history is %v", past)
	}
	var page board.Detail
	m.Check(json.Unmarshal([]byte(m.Run("muster", "show", "--json", row.ID)), &page))
	rig.Equal(t, "the page's title", page.Title, "Add the export")
	m.Check(os.RemoveAll(gone.Path))
	m.refuses("there is no folder", "resume", m.history("gone")[0]["id"])

	side := rig.Dashboard(m.Stage)
	m.Tmux("send-keys", "-t", side, "H")
	m.Screen(side, "muster history", "gone")
	m.Tmux("send-keys", "-t", side, "/", "shop/x", "Enter", "Enter")
	m.Shows(m.Board, "idle")
	rig.Equal(t, "the thread", rig.OnlySession(m.Stage).Thread, row.Thread)
	rig.Equal(t, "what is still past", len(m.history()), 1)
}
