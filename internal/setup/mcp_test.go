package setup_test

import (
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/test/stage/installtest"
)

func TestMCPIsRegisteredAndTakenBack(t *testing.T) {
	m := installtest.New(t)
	m.Setup.Binary = "/opt/my tools/muster"
	originals := map[string]string{
		"/.claude.json":                    "{\n  \"mcpServers\": {},\n  \"n\": 1\n}",
		"/.claude/settings.json":           `{"hooks":{"FileChanged":[{"hooks":[{"type":"command","command":"direnv export"}]}]}}`,
		"/.codex/config.toml":              "[mcp_servers.db]\ncommand = \"db\"",
		"/.config/opencode/opencode.jsonc": "{\n  // mine\n  \"model\": \"a/b\", // and this\n}\n",
	}
	for name, content := range originals {
		m.Write(m.Home+name, content)
	}
	m.Install("mcp")
	for _, p := range m.Setup.Providers {
		registrar := p.Registrar
		if registrar == nil {
			continue
		}
		server := registrar.InspectServer(m.Setup.Providers)
		if len(server.Binaries) != 1 || server.Binaries[0] != m.Setup.Binary {
			t.Errorf("%s: %+v", p.Name, server)
		}
	}
	again, err := m.Setup.PlanInstall("mcp")
	if err != nil || len(again.Edits) > 0 {
		t.Errorf("a second install: %+v, %v", again, err)
	}
	m.Uninstall("mcp")
	for name, content := range originals {
		m.Holds(m.Home+name, content)
	}
}

func TestAReinstallKeepsWhatWasAddedToAJSONEntry(t *testing.T) {
	m := installtest.New(t)
	files := map[string]string{
		"/.claude.json":                   `{"mcpServers":{"muster":{"command":"${HOME}/.local/bin/muster","env":{"TZ":"UTC"}}}}`,
		"/.config/opencode/opencode.json": `{"mcp":{"muster":{"command":["{env:HOME}/.local/bin/muster","mcp"],"enabled":false}}}`,
	}
	for name, content := range files {
		m.Write(m.Home+name, content)
	}
	m.Install("mcp")
	m.NothingIsBroken()
	for name, content := range files {
		m.Holds(m.Home+name, content)
	}
}

func TestInstallingMCPSetsUpWaking(t *testing.T) {
	m, _ := installtest.NewFirstRelease(t)
	settings, plugin := m.Home+"/.claude/settings.json", m.Home+"/.config/opencode/plugins/muster.js"
	before := m.Read(settings)
	m.Write(m.Home+"/.claude.json", `{"mcpServers":{"muster":{"command":"`+m.Setup.Binary+`","args":["mcp"]}}}`)
	const advice = "claude is not woken"
	if got := m.Findings(provider.Advice); !strings.Contains(got, advice) {
		t.Errorf("before: %s", got)
	}
	m.Install("mcp")
	if got := m.Findings(provider.Advice); strings.Contains(got, advice) {
		t.Errorf("after: %s", got)
	}
	if !strings.Contains(m.Read(plugin), "listenForEndings") {
		t.Error("the plugin was not renewed")
	}
	m.Uninstall("mcp")
	m.Holds(settings, before)
}
