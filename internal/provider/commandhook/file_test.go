package commandhook_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"muster/test/stage/installtest"
)

// eventCount is how many events Claude Code's install registers. Its settings serve these tests as the file of hooks.
const eventCount = 14

func newMachine(t *testing.T) (m *installtest.Machine, settingsPath string) {
	m = installtest.New(t)
	return m, m.Home + "/.claude/settings.json"
}

// lastCommands returns the command of each event's last group.
func lastCommands(m *installtest.Machine, content string) []string {
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	m.Check(json.Unmarshal([]byte(strings.TrimPrefix(content, "\ufeff")), &settings))
	var commands []string
	for _, groups := range settings.Hooks {
		if len(groups) > 0 {
			commands = append(commands, groups[len(groups)-1].Hooks[0].Command)
		}
	}
	return commands
}

func TestUninstallGivesTheSameBytesBack(t *testing.T) {
	const theirs = `{"matcher":"Bash","hooks":[{"type":"command","command":"muster-lint --all"}]}`
	for name, original := range map[string]string{
		"indented":      "{\n  \"z\": 1.50,\n  \"a\": \"<\\u00e9>\"\n}\n",
		"tabs and CRLF": "{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t" + theirs + "\r\n\t\t]\r\n\t}\r\n}",
		"one line":      `{"hooks":{"Stop":[` + theirs + `],"Other":[]},"z":null}`,
		"a BOM":         "\ufeff{ \"a\" : 1 }",
		"empty object":  "{}\n",
		"empty hooks":   "{\n  \"hooks\": {}\n}\n",
		"empty event":   "{\n    \"hooks\": {\n        \"Stop\": []\n    }\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			m, path := newMachine(t)
			m.Setup.Binary = "/opt/my tools/muster"
			m.Write(path, original)
			m.Install("claude")
			installed := m.Read(path)
			commands := lastCommands(m, installed)
			if len(commands) != eventCount {
				t.Errorf("%d events have hooks", len(commands))
			}
			for _, command := range commands {
				args, runsMuster := strings.CutPrefix(command, "'/opt/my tools/muster' ")
				if !runsMuster || !strings.HasPrefix(args, "hook claude >") && !strings.HasPrefix(args, "ask claude 2>") {
					t.Errorf("an event runs %s", command)
				}
			}
			if strings.Contains(original, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
				t.Error("line ends are mixed")
			}
			m.Install("claude")
			m.Holds(path, installed)
			m.Uninstall("claude")
			m.Holds(path, original)
		})
	}
}

func TestAFileThatDoesNotParseIsLeftAlone(t *testing.T) {
	for _, content := range []string{`{"a":`, `[]`, `{"a":1,}`, "{} // note", `{"hooks":[]}`, `{"hooks":{"Stop":{}}}`} {
		m, path := newMachine(t)
		m.Write(path, content)
		failures := []error{installtest.Apply(m.Setup.PlanInstall("claude"))}
		// A file with hooks of the wrong shape parses, and holds nothing to remove.
		if !strings.Contains(content, "hooks") {
			failures = append(failures, installtest.Apply(m.Setup.PlanUninstall("claude")))
		}
		for _, err := range failures {
			if err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: error %v", content, err)
			}
		}
		m.Holds(path, content)
	}
}

func TestALinkStaysALinkAndItsTargetKeepsItsMode(t *testing.T) {
	m := installtest.New(t)
	t.Setenv("CLAUDE_CONFIG_DIR", m.Repo)
	link := m.Repo + "/settings.json"
	target := m.Root + "/dotfiles/claude.json"
	m.Write(target, "{}")
	m.Check(os.Chmod(target, 0o664))
	m.Check(os.Symlink("../dotfiles/claude.json", link))
	m.Install("claude")
	_, err := os.Readlink(link)
	m.Check(err)
	info, err := os.Stat(target)
	m.Check(err)
	if info.Mode() != 0o664 || !strings.Contains(m.Read(target), "hook claude") {
		t.Errorf("mode %v, content %s", info.Mode(), m.Read(target))
	}
}

func TestAReadOnlyFileGetsInstructions(t *testing.T) {
	m, path := newMachine(t)
	m.Write(path, "{}")
	m.Check(os.Chmod(path, 0o444))
	err := installtest.Apply(m.Setup.PlanInstall("claude"))
	if err == nil || !strings.Contains(err.Error(), "hook claude") {
		t.Errorf("error %v", err)
	}
	m.Holds(path, "{}")
}

func TestAMovedBinaryReplacesItsHooks(t *testing.T) {
	m, path := newMachine(t)
	m.Setup.Binary = "/opt/my tools/muster"
	m.Install("claude")
	m.Setup.Binary = "/usr/bin/muster"
	m.Install("claude")
	settings := m.Read(path)
	if strings.Contains(settings, "my tools") || strings.Count(settings, "hook claude") != eventCount {
		t.Error(settings)
	}
}

func TestAHandlerThatListsItsArgumentsFollowsAMovedBinaryWithoutAGuard(t *testing.T) {
	m, path := newMachine(t)
	m.Write(path, `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"/old/muster","args":["hook","claude"]}]}]}}`)
	m.Install("claude")
	if !strings.Contains(m.Read(path), `"command":"`+m.Setup.Binary+`","args"`) {
		t.Error(m.Read(path))
	}
}

// Snippets that are pasted into a file repeat its keys, and the agent reads the last of each.
func TestAnEventThatIsListedTwiceKeepsTheUsersHooks(t *testing.T) {
	const theirs = `{"hooks":[{"type":"command","command":"say done"}]}`
	const ours = `{"hooks":[{"type":"command","command":"muster hook claude"}]}`
	m, path := newMachine(t)
	m.Write(path, `{"hooks":{"Stop":[],"Stop":[`+ours+`,`+theirs+`]}}`)
	m.Uninstall("claude")
	m.Holds(path, `{"hooks":{"Stop":[],"Stop":[`+theirs+`]}}`)
}
