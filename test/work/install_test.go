package work

import (
	"strings"
	"testing"
)

func TestInstallOffersTheRestOnlyToAPerson(t *testing.T) {
	m := newMachine(t)
	pane := m.Tmux("new-window", "-dP", "-F", "#{pane_id}", "exec sh -i")
	answer := func(line string, shows string) {
		t.Helper()
		m.Tmux("send-keys", "-t", pane, line, "Enter")
		m.Screen(pane, shows)
	}
	answer(`sh -c 'muster install; echo "exit $?"'`, "exit 0")
	answer(`muster install; echo "ended $?"`, "Bind tmux keys")
	answer("n", "delegate tasks")
	answer("n", "rate limits")
	answer("", "ended 0")
	out := m.Run("muster", "install", "--all")
	if !strings.Contains(out, "statusline: nothing to change") || strings.Contains(out, "tmux: nothing") ||
		!strings.Contains(out, "mcp: ") {
		t.Errorf("--all then printed\n%s", out)
	}
}
