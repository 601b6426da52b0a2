package panes

import (
	"strings"
	"testing"

	"muster/test/rig"
)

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
			rig.Equal(t, "the zoom", d.Format("work:0", "#{window_zoomed_flag}"), "0")
			d.mine.Keys("?")
			d.mine.Screen("past sessions")
		})
	}
}
