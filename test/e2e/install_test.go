//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"muster/internal/session"
	"muster/test/e2e/script"
)

// TestCodexHooksInItsConfig has Codex trust and run hooks that went beside the user's own, in config.toml.
func TestCodexHooksInItsConfig(t *testing.T) {
	r := New(t, Codex)
	r.Run("sh", "-c", `printf '%s\n' '[[hooks.Stop]]' '[[hooks.Stop.hooks]]' 'type = "command"' 'command = "true"' >> ~/.codex/config.toml`)
	if said := r.Run("muster", "install", "codex"); strings.Contains(said, "hooks.json") {
		t.Error(said)
	}
	r.Model.On("say hello", script.Say("Hello."))
	codex := r.Start(Codex)
	codex.Prompt("say hello")
	inState(r, codex.Pane, session.Done)
	if report := r.Run("muster", "doctor"); strings.Contains(report, "fix:") || !strings.Contains(report, "hooks are trusted") {
		t.Error(report)
	}
	codex.Quit()
	r.Run("muster", "uninstall")
	left := r.Run("sh", "-c", "cat ~/.codex/config.toml")
	if strings.Contains(left, "muster") || !strings.Contains(left, `command = "true"`) {
		t.Error(left)
	}
}
