package worktrees

import (
	"strings"
	"testing"

	"muster/test/stage"
)

func TestStatusHasGitFacts(t *testing.T) {
	s := stage.New(t)
	s.Repository()
	s.Agent(stage.Claude).Event("SessionStart")
	s.Write(s.Repo+"/new", "text\n")
	const want = `"git":{"ahead":0,"behind":0,"changed":0,"untracked":1,"insertions":0,"deletions":0,"new_lines":1}`
	if got := s.Run("muster", "status", "--json"); !strings.Contains(got, want) || !strings.Contains(got, `"repository":"`) {
		t.Errorf("no git facts in %s", got)
	}
}

func TestATasksDiffAtATerminalHidesNothing(t *testing.T) {
	s, p, _ := harvesting(t)
	task := implement(p, "one", `printf 'T="\033]0;" \342\200\256\n' > a.sh; echo 'rm -rf data' > z.sh; echo s > .env.local`)
	s.Screen(s.InShell("muster task diff "+task.ID), `+T="^[]0;" <U+202E>`, "+rm -rf data", "Left off the branch: .env.local")
}
