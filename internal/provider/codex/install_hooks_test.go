package codex_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/provider/codex"
	"muster/internal/provider/commandhook"
	"muster/test/stage/installtest"
)

const lintHook = "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = \"command\"\ncommand = \"make lint\"\n"

// groupsByEvent is the hooks table of config.toml.
type groupsByEvent map[string][]struct{ Hooks []struct{ Command string } }

func readTOMLHooks(m *installtest.Machine) groupsByEvent {
	config, err := confedit.ParseTOML[struct{ Hooks groupsByEvent }](m.Read(m.Home + "/.codex/config.toml"))
	m.Check(err)
	return config.Hooks
}

func TestHooksGoWhereTheUsersAre(t *testing.T) {
	for name, original := range map[string]string{
		"tables":       lintHook,
		"CRLF, no end": strings.TrimSpace(strings.ReplaceAll(lintHook, "\n", "\r\n")),
		"an array":     "[hooks]\nStop = [\n  { hooks = [{ type = 'command', command = 'make lint' }] }, # mine\n]\n",
		"dotted keys":  "hooks.Stop = [{ hooks = [{ type = 'command', command = 'make lint' }] }]\n",
	} {
		t.Run(name, func(t *testing.T) {
			m := installtest.New(t)
			path := m.Home + "/.codex/config.toml"
			m.Write(path, original)
			m.Setup.Binary = "/opt/my tools/muster"
			m.Install("codex")
			m.Setup.Binary = "/moved/muster"
			m.Install("codex")
			hooks := readTOMLHooks(m)
			stop := hooks["Stop"]
			if len(hooks) != 10 || len(stop) != 2 || stop[1].Hooks[0].Command != commandhook.Command("/moved/muster", codex.Name) {
				t.Error(m.Read(path))
			}
			m.Lacks(m.Home + "/.codex/hooks.json")
			m.Uninstall("codex")
			m.Holds(path, original)
		})
	}
}

func TestHooksMoveToTheUsersAndAreTrustedThere(t *testing.T) {
	m, _ := installtest.NewFirstRelease(t)
	tomlPath := m.Home + "/.codex/config.toml"
	jsonPath := m.Home + "/.codex/hooks.json"
	m.Append(tomlPath, lintHook)
	m.TrustCodexHooks(jsonPath, m.Setup.Binary+" hook codex", "")
	m.Install("codex")
	m.Lacks(jsonPath)
	hooks, trust := inspectTrust(m)
	if trust != provider.Pending || len(hooks.Missing) > 0 {
		t.Errorf("before the review: %+v", hooks)
	}
	m.TrustCodexHooks(tomlPath, commandhook.Command(m.Setup.Binary, codex.Name), "stop")
	hooks, trust = inspectTrust(m)
	if trust != provider.Fine {
		t.Errorf("after the review: %+v", hooks)
	}
}

func TestAHandlerAddedToMustersGroupStays(t *testing.T) {
	m := installtest.New(t)
	path := m.Home + "/.codex/config.toml"
	m.Write(path, lintHook)
	m.Install("codex")
	m.Append(path, "[[hooks.Interrupt.hooks]]\ntype = 'command'\ncommand = 'say'\n")
	m.Uninstall("codex")
	if fmt.Sprint(readTOMLHooks(m)) != "map[Interrupt:[{[{say}]}] Stop:[{[{make lint}]}]]" {
		t.Error(m.Read(path))
	}
}
