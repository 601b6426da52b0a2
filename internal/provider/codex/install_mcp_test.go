package codex_test

import (
	"regexp"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/codex"
	"muster/test/stage/installtest"
)

func TestTheServerGetsTheNamesOfVariablesAndNotTheirValues(t *testing.T) {
	m := installtest.New(t)
	t.Setenv("MOONSHOT_API_KEY", "secret")
	path := m.Home + "/.codex/config.toml"
	const original = "[mcp_servers.db]\ncommand = \"db\"\n\n[model_providers.x]\nenv_key = \"X_TOKEN\""
	m.Write(path, original)
	m.Install("mcp")
	config := m.Read(path)
	named := strings.Contains(config, `"MOONSHOT_API_KEY"`) && strings.Contains(config, `"XDG_STATE_HOME","X_TOKEN"`)
	if !named || strings.Contains(config, "secret") {
		t.Error(config)
	}
	m.Append(path, "\n[mcp_servers.muster.tools.task_cancel]\napproval_mode = \"approve\"")
	m.Uninstall("mcp")
	m.Holds(path, original)
}

func TestAReinstallOnlyAddsVariablesToTheServersTable(t *testing.T) {
	usersEdits := map[string]struct{ pattern, replacement string }{
		"keys and tables": {`\z`, "tool_timeout_sec = 3600\n\n[mcp_servers.muster.env]\nTZ = 'UTC'\n"},
		"a tighter mode":  {`"approve"`, `"prompt"`},
		"no mode":         {`default_tools.*\n`, ""},
		"a bare name":     {`command = ".*"`, `command = 'muster'`},
		"a table entry":   {`"HTTP_PROXY"`, `{ name = "HTTP_PROXY", source = "local" }`},
		"several lines":   {`("[A-Z_]+",)`, "$1 # why\n  "},
	}
	for name, edit := range usersEdits {
		t.Run(name, func(t *testing.T) {
			m := installtest.New(t)
			path := m.Home + "/.codex/config.toml"
			const original = "[mcp_servers.docs]\ncommand = 'docs'\nenv_vars = ['A', { name = 'B', source = 'remote' }]\n"
			m.Write(path, original)
			m.Install("mcp")
			edited := regexp.MustCompile(edit.pattern).ReplaceAllString(m.Read(path), edit.replacement)
			m.Write(path, edited)
			t.Setenv("MISTRAL_API_KEY", "secret")
			if advice := m.Findings(provider.Advice); !strings.Contains(advice, "env_vars lacks MISTRAL_API_KEY, so") {
				t.Error(advice)
			}

			m.Install("mcp")
			server := codex.Provider{}.InspectServer(m.Setup.Providers)
			if strings.Replace(m.Read(path), `"MISTRAL_API_KEY",`, "", 1) != edited || len(server.Findings) > 0 {
				t.Errorf("%s\nbecame\n%s", edited, m.Read(path))
			}

			m.Uninstall("mcp")
			if strings.TrimSpace(m.Read(path)) != strings.TrimSpace(original) {
				t.Errorf("uninstall left %q", m.Read(path))
			}
		})
	}
}

func TestDoctorNamesOnlyAFewVariablesThatAnInstallWouldAdd(t *testing.T) {
	m := installtest.New(t)
	path := m.Home + "/.codex/config.toml"
	m.Install("mcp")
	m.Write(path, regexp.MustCompile(`env_vars = \[.*\]`).ReplaceAllString(m.Read(path), "env_vars = []"))
	if advice := m.Findings(provider.Advice); !regexp.MustCompile(`lacks \w+, \w+, \w+ and \d+ more, so`).MatchString(advice) {
		t.Error(advice)
	}
}
