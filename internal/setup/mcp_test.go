package setup_test

import (
	"os"
	"strings"
	"testing"

	"muster/internal/board"
)

func TestMCPIsRegisteredAndTakenBack(t *testing.T) {
	s, installer := newSetup(t)
	t.Setenv("PATH", s.Root+"/bin")
	t.Setenv("MOONSHOT_API_KEY", "secret")
	for _, p := range board.Providers() {
		s.Check(os.Symlink("/bin/sh", s.Root+"/bin/"+string(p)))
	}
	originals := map[string]string{
		s.Home + "/.claude.json":                    "{\n  \"mcpServers\": {},\n  \"n\": 1\n}",
		s.Home + "/.codex/config.toml":              "[mcp_servers.db]\ncommand = \"db\"\n\n[model_providers.x]\nenv_key = \"X_TOKEN\"",
		s.Home + "/.config/opencode/opencode.jsonc": "{\n  // mine\n  \"model\": \"a/b\", // and this\n}\n",
	}
	for path, content := range originals {
		s.Write(path, content)
	}
	s.Check(apply(installer, "mcp", true))
	for _, p := range board.Providers() {
		if server := installer.Server(p); len(server.Binaries) != 1 || server.Binaries[0] != installer.Binary {
			t.Errorf("%s: %+v", p, server)
		}
	}
	codex := s.Read(s.Home + "/.codex/config.toml")
	if strings.Contains(codex, "secret") || !strings.Contains(codex, `"MOONSHOT_API_KEY"`) || !strings.Contains(codex, `"XDG_STATE_HOME","X_TOKEN"`) {
		t.Error(codex)
	}
	if again, err := installer.Plan("mcp", true); err != nil || len(again.Edits) > 0 {
		t.Errorf("a second install: %+v, %v", again, err)
	}
	s.Append(s.Home+"/.codex/config.toml", "\n[mcp_servers.muster.tools.task_cancel]\napproval_mode = \"approve\"")
	s.Check(apply(installer, "mcp", false))
	for path, content := range originals {
		if s.Read(path) != content {
			t.Errorf("uninstall left %q, want %q", s.Read(path), content)
		}
	}
}
