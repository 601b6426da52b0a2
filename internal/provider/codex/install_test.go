package codex_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/provider/codex"
	"muster/test/stage/installtest"
)

func TestTheTitleIsAddedAndTakenBack(t *testing.T) {
	type titleSetting struct {
		TUI struct {
			Title []string `toml:"terminal_title"`
		}
	}
	for name, original := range map[string]string{
		"no table":     "model = \"m\" # mine\n",
		"no last end":  "model = \"m\"",
		"a table":      "[ tui ] # mine\r\ntheme = \"x\"\r\n[other]\r\n",
		"a subtable":   "[tui.keys]\nx = 1\n",
		"dotted keys":  "\ufefftui.theme = \"x\"\n[other]\n",
		"in a string":  "note = \"\"\"\n[tui]\n\"\"\"\n",
		"empty header": "[tui]",
	} {
		t.Run(name, func(t *testing.T) {
			m := installtest.New(t)
			path := m.Home + "/.codex/config.toml"
			m.Write(path, original)
			m.Install("codex")
			installed := m.Read(path)
			config, err := confedit.ParseTOML[titleSetting](installed)
			m.Check(err)
			if len(config.TUI.Title) != 4 || strings.Contains(installed, "trusted_hash") {
				t.Errorf("install wrote\n%s", installed)
			}
			m.Install("codex")
			m.Holds(path, installed)
			m.Uninstall("codex")
			m.Holds(path, original)
		})
	}
}

func TestWhatOthersWroteAboutTheTitleStays(t *testing.T) {
	m := installtest.New(t)
	path := m.Home + "/.codex/config.toml"
	m.Install("codex")
	m.Append(path, "theme = \"x\"\n")
	m.Uninstall("codex")
	m.Holds(path, "[tui]\ntheme = \"x\"\n")

	const ownTitle = "[tui]\nterminal_title = [\"project-name\"]\n"
	m.Write(path, ownTitle)
	m.Install("codex")
	m.Holds(path, ownTitle)
}

// inspectTrust returns how the hooks stand, and the level of the finding about trust.
func inspectTrust(m *installtest.Machine) (provider.HookStatus, provider.Level) {
	hooks := codex.Provider{}.InspectHooks(provider.Binary(m.Setup.Binary))
	m.Check(hooks.Fault)
	return hooks, hooks.Findings[0].Level
}

func TestTrustIsReadByPosition(t *testing.T) {
	m := installtest.New(t)
	m.Setup.Binary = "/tmp/rig3112202762/bin/muster"
	path := m.Home + "/.codex/hooks.json"
	const theirs = `{"hooks":[{"type":"command","command":"theirs"}]}`
	ours := `{"hooks":[{"type":"command","command":"` + m.Setup.Binary + ` hook codex"}]}`
	m.Write(path, `{"hooks":{"Stop":[`+theirs+`,`+ours+`]}}`)
	// Codex 0.177.4 wrote this hash for that command.
	const hash = "sha256:c3f191ba7a253f503e70ac1ce778a83020cbf8a4b36b4cbbefce820097750d61"
	for _, test := range []struct {
		position, hash string
		want           provider.Level
	}{
		{"0:0", hash, provider.Pending},
		{"1:0", hash, provider.Fine},
		{"1:0", "sha256:0", provider.Advice},
	} {
		approval := fmt.Sprintf("[hooks.state.\"%s:stop:%s\"]\ntrusted_hash = %q\n", path, test.position, test.hash)
		m.Write(m.Home+"/.codex/config.toml", approval)
		hooks, trust := inspectTrust(m)
		if trust != test.want {
			t.Errorf("%+v: got %+v", test, hooks)
		}
	}
}
