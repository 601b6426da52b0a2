package worktrees

import (
	"strings"
	"testing"

	"muster/internal/git"
	"muster/test/rig"
)

func TestKeysApplyAndCleanTasksThatWereShownToConflict(t *testing.T) {
	if version, _ := git.Version(); !git.TriesMerges(version) {
		t.Skip(version, "gives no verdict")
	}
	s := rig.Delegating(t)
	s.Write(s.Repo+"/price", "1\n")
	s.Repository()
	// Both start from this, which is not their work.
	s.Write(s.Repo+"/price", "2\n")
	s.Write(s.Repo+"/tax", "3\n")
	p := rig.ClaudeParent(s, "bypassPermissions")
	for _, name := range []string{"double", "triple"} {
		task := p.Delegate("say ok", rig.Waiting, `"access":"edit","isolation":"worktree","workflow":{"id":"prices"},"title":"`+name+`"`)
		s.Write(task.Worktree+"/price", name+"\n")
		s.Write(task.Worktree+"/tax", map[string]string{"double": "4\n", "triple": "3\n"}[name])
	}
	if status := s.Run("muster", "status", "--json"); strings.Count(status, `"files":["price"],"sibling":true`) != 2 {
		t.Errorf("the status is %s", status)
	}
	side := s.Tmux("new-window", "-dP", "-F", "#{pane_id}", "-c", s.Home, "muster")
	press := func(keys string, shows ...string) {
		t.Helper()
		s.Tmux(append([]string{"send-keys", "-t", side}, strings.Fields(keys)...)...)
		s.Screen(side, shows...)
	}
	s.Screen(side, "prices")
	press("j l", "! conflicts")
	press("L", "1. Bring the changes of double", "2. Bring the changes of triple")
	press("Enter", "Applied 1 task", "Cannot apply")
	rig.Equal(t, "the files", s.Read(s.Repo+"/price")+s.Read(s.Repo+"/tax"), "double\n4\n")
	press("X", "2. Remove the worktree of triple")
	press("Enter", "Removed 2 worktrees", "neither applied nor merged")
}

func TestADashboardUnderAnAgentAppliesNothing(t *testing.T) {
	s, p, sh := harvesting(t)
	implement(p, "api", `echo 1 > api`)
	side := s.Tmux("new-window", "-dP", "-F", "#{pane_id}", "-c", s.Home, s.Program("claude"), "-c", "muster; true")
	s.Screen(side, "1/1")
	s.Tmux("send-keys", "-t", side, "j", "L")
	s.Screen(side, "Bring the changes")
	s.Tmux("send-keys", "-t", side, "Enter")
	s.Screen(side, "only a person")
	rig.Equal(t, "the changes", sh(`git status --short`), "")
}
