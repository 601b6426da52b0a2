package setup_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/confedit"
	"muster/internal/setup"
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

func TestAReinstallOnlyAddsVariablesToCodexsTable(t *testing.T) {
	replace := func(pattern, with string) func(string) string {
		return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
	}
	for name, edit := range map[string]func(string) string{
		"keys and tables": replace(`\z`, "tool_timeout_sec = 3600\n\n[mcp_servers.muster.env]\nTZ = 'UTC'\n"),
		"a tighter mode":  replace(`"approve"`, `"prompt"`),
		"no mode":         replace(`default_tools.*\n`, ""),
		"a bare name":     replace(`command = ".*"`, `command = 'muster'`),
		"a table entry":   replace(`"HTTP_PROXY"`, `{ name = "HTTP_PROXY", source = "local" }`),
		"several lines":   replace(`("[A-Z_]+",)`, "$1 # why\n  "),
	} {
		t.Run(name, func(t *testing.T) {
			s, installer := newMachine(t)
			path := s.Home + "/.codex/config.toml"
			const original = "[mcp_servers.docs]\ncommand = 'docs'\nenv_vars = ['A', { name = 'B', source = 'remote' }]\n"
			s.Write(path, original)
			s.Check(apply(installer, "mcp", true))
			edited := edit(s.Read(path))
			s.Write(path, edited)
			t.Setenv("MISTRAL_API_KEY", "secret")
			if advice := findings(t, installer, setup.Advice); !strings.Contains(advice, "env_vars lacks MISTRAL_API_KEY, so") {
				t.Error(advice)
			}
			s.Check(apply(installer, "mcp", true))
			if strings.Replace(s.Read(path), `"MISTRAL_API_KEY",`, "", 1) != edited || len(installer.Server(board.Codex).Missing) > 0 {
				t.Errorf("%s\nbecame\n%s", edited, s.Read(path))
			}
			if s.Check(apply(installer, "mcp", false)); strings.TrimSpace(s.Read(path)) != strings.TrimSpace(original) {
				t.Errorf("uninstall left %q", s.Read(path))
			}
		})
	}
}

func TestAReinstallKeepsWhatWasAddedToAJSONEntry(t *testing.T) {
	s, installer := newMachine(t)
	files := map[string]string{
		"/.claude.json":                   `{"mcpServers":{"muster":{"command":"${HOME}/.local/bin/muster","env":{"TZ":"UTC"}}}}`,
		"/.config/opencode/opencode.json": `{"mcp":{"muster":{"command":["{env:HOME}/.local/bin/muster","mcp"],"enabled":false}}}`,
	}
	for name, content := range files {
		s.Write(s.Home+name, content)
	}
	s.Check(apply(installer, "mcp", true))
	if broken := findings(t, installer, setup.Broken); broken != "" {
		t.Error(broken)
	}
	for name, content := range files {
		if s.Read(s.Home+name) != content {
			t.Errorf("%s became %s", content, s.Read(s.Home+name))
		}
	}
}

func TestClaudesOwnSaveSurvivesAnInstall(t *testing.T) {
	s, installer := newMachine(t)
	path := s.Home + "/.claude.json"
	s.Write(path, `{"numStartups":7}`)
	s.Check(os.Mkdir(path+".lock", 0o700))
	s.Check(os.Chtimes(path+".lock", time.Now(), time.Now().Add(time.Hour)))
	plan, err := installer.Plan("mcp", true)
	s.Check(err)
	applied := make(chan error)
	go func() { applied <- plan.Edits[0].Apply() }()
	s.Write(path, `{"numStartups":8}`)
	s.Check(os.Remove(path + ".lock"))
	s.Check(<-applied)
	doc, err := confedit.ReadDocument(path, false)
	s.Check(err)
	if !doc.At("mcpServers", "muster").Exists() || !strings.Contains(s.Read(path), `"numStartups":8`) {
		t.Error(s.Read(path))
	}
}
