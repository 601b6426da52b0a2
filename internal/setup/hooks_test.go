package setup_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"muster/internal/provider/claude"
	"muster/internal/setup"
	"muster/internal/stage"
)

func apply(s setup.Setup, target string, install bool) error {
	plan, err := s.Plan(target, install)
	if err != nil {
		return err
	}
	for _, edit := range plan.Edits {
		if err := edit.Apply(); err != nil {
			return err
		}
	}
	return nil
}

func newSetup(t *testing.T) (*stage.Stage, setup.Setup) {
	s := stage.New(t)
	return s, setup.Setup{Binary: "/opt/my tools/muster", Store: s.Store}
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
			s, installer := newSetup(t)
			path := s.Home + "/.claude/settings.json"
			s.Write(path, original)
			s.Check(apply(installer, "claude", true))
			installed := s.Read(path)
			var settings struct {
				Hooks map[string][]struct{ Hooks []struct{ Command string } }
			}
			s.Check(json.Unmarshal([]byte(strings.TrimPrefix(installed, "\ufeff")), &settings))
			for _, event := range claude.HookNames() {
				groups := settings.Hooks[event]
				if got := groups[len(groups)-1].Hooks[0].Command; !strings.HasPrefix(got, "'/opt/my tools/muster' hook claude >") {
					t.Errorf("%s runs %s", event, got)
				}
			}
			if strings.Contains(original, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
				t.Error("line ends are mixed")
			}
			if s.Check(apply(installer, "claude", true)); s.Read(path) != installed {
				t.Error("a second install changed the file")
			}
			if s.Check(apply(installer, "claude", false)); s.Read(path) != original {
				t.Errorf("uninstall left\n%s\nwant\n%s", s.Read(path), original)
			}
		})
	}
}

func TestAFileThatDoesNotParseIsLeftAlone(t *testing.T) {
	for _, content := range []string{`{"a":`, `[]`, `{"a":1,}`, "{} // note", `{"hooks":[]}`, `{"hooks":{"Stop":{}}}`} {
		s, installer := newSetup(t)
		path := s.Home + "/.claude/settings.json"
		s.Write(path, content)
		for _, install := range []bool{true, false} {
			if !install && strings.Contains(content, "hooks") {
				continue // It parses, and holds nothing to remove.
			}
			if err := apply(installer, "claude", install); err == nil || !strings.Contains(err.Error(), path) || s.Read(path) != content {
				t.Errorf("%s: error %v, and the file holds %s", content, err, s.Read(path))
			}
		}
	}
}

func TestALinkStaysALinkAndItsTargetKeepsItsMode(t *testing.T) {
	s, installer := newSetup(t)
	t.Setenv("CLAUDE_CONFIG_DIR", s.Repo)
	target := s.Root + "/dotfiles/claude.json"
	s.Write(target, "{}")
	s.Check(os.Chmod(target, 0o664))
	s.Check(os.Symlink("../dotfiles/claude.json", s.Repo+"/settings.json"))
	s.Check(apply(installer, "claude", true))
	info, err := os.Stat(target)
	s.Check(err)
	if _, err := os.Readlink(s.Repo + "/settings.json"); err != nil || info.Mode() != 0o664 || !strings.Contains(s.Read(target), "hook claude") {
		t.Errorf("link: %v, mode %v, content %s", err, info.Mode(), s.Read(target))
	}
}

func TestAReadOnlyFileGetsInstructions(t *testing.T) {
	s, installer := newSetup(t)
	path := s.Home + "/.claude/settings.json"
	s.Write(path, "{}")
	s.Check(os.Chmod(path, 0o444))
	if err := apply(installer, "claude", true); err == nil || !strings.Contains(err.Error(), "hook claude") || s.Read(path) != "{}" {
		t.Errorf("error %v, and the file holds %s", err, s.Read(path))
	}
}

func TestAMovedBinaryReplacesItsHooks(t *testing.T) {
	s, installer := newSetup(t)
	s.Check(apply(installer, "claude", true))
	installer.Binary = "/usr/bin/muster"
	s.Check(apply(installer, "claude", true))
	settings := s.Read(s.Home + "/.claude/settings.json")
	if strings.Contains(settings, "my tools") || strings.Count(settings, "hook claude") != len(claude.HookNames()) {
		t.Error(settings)
	}
	for _, harmful := range []string{"Interrupt", "PreModelSwitch", "PostModelSwitch", "DirectoryAdded", "PreSkillShellCommand", "WorktreeCreate", "WorktreeRemove"} {
		if strings.Contains(settings, harmful) {
			t.Errorf("%s is registered", harmful)
		}
	}
}
