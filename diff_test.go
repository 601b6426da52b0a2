package main

import (
	"strings"
	"testing"

	"muster/internal/stage"
)

func TestStatusHasGitFacts(t *testing.T) {
	s := stage.New(t)
	s.Repository()
	s.Agent(stage.Claude).Event("SessionStart")
	s.Write(s.Repo+"/new", "text\n")
	const want = `"git":{"ahead":0,"behind":0,"changed":0,"untracked":1,"insertions":0,"deletions":0}`
	if got := s.Run("muster", "status", "--json"); !strings.Contains(got, want) || !strings.Contains(got, `"repository":"`) {
		t.Errorf("no git facts in %s", got)
	}
}

func TestTheDiffOpensInThePagerAndComesBack(t *testing.T) {
	for name, key := range map[string]string{"sidebar": "a", "popup": "A"} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.Need("less")
			d.Repository()
			d.Run("git", "config", "--global", "core.pager", "less -F")
			d.Run("git", "checkout", "-qb", "#(touch$IFS$HOME/ran)")
			d.agent("work", "Tidy up", "Stop")
			d.press(key)
			d.mine.Screen("Tidy up")
			if name == "sidebar" {
				d.Tmux("select-pane", "-t", strings.Fields(d.sidebarIn("work:0"))[0])
			}
			d.mine.Keys("v")
			d.mine.Screen("No changes.")
			layout := d.layout("work:0")

			const line = "a line that is much wider than any sidebar would ever be"
			d.Write(d.Repo+"/\x1b]2;name\a", line+"\n\x1b]2;content\a\n")
			d.mine.Keys("v")
			d.mine.Screen("+"+line, "+^[]2;content^G", `\033]2;name\a`)
			d.mine.Keys("C-c", "q")
			d.mine.Screen("Tidy up")
			d.restores("work:0", layout)
			equal(t, "the zoom", d.Format("work:0", "#{window_zoomed_flag}"), "0")
			d.mine.Keys("?")
			d.mine.Screen("page down")
		})
	}
}

func TestATasksDiffAtATerminalHidesNothing(t *testing.T) {
	s, p, _ := harvesting(t)
	task := p.implement("one", `printf 'T="\033]0;" \342\200\256\n' > a.sh; echo 'rm -rf data' > z.sh; echo s > .env.local`)
	s.Screen(s.InShell("muster task diff "+task.ID), `+T="^[]0;" <U+202E>`, "+rm -rf data", "Left off the branch: .env.local")
}
