package setup_test

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"muster/internal/board"
)

func TestCodexTitleIsAddedAndTakenBack(t *testing.T) {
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
			s, installer := newSetup(t)
			path := s.Home + "/.codex/config.toml"
			s.Write(path, original)
			s.Check(apply(installer, "codex", true))
			installed := s.Read(path)
			var config struct {
				TUI struct {
					Title []string `toml:"terminal_title"`
				}
			}
			s.Check(toml.Unmarshal([]byte(strings.TrimPrefix(installed, "\ufeff")), &config))
			if s.Check(apply(installer, "codex", true)); len(config.TUI.Title) != 4 || s.Read(path) != installed || strings.Contains(installed, "trusted_hash") {
				t.Errorf("installed:\n%s\nagain:\n%s", installed, s.Read(path))
			}
			if s.Check(apply(installer, "codex", false)); s.Read(path) != original {
				t.Errorf("uninstall left %q", s.Read(path))
			}
		})
	}
}

func TestCodexKeepsWhatOthersWrote(t *testing.T) {
	s, installer := newSetup(t)
	path := s.Home + "/.codex/config.toml"
	s.Check(apply(installer, "codex", true))
	s.Append(path, "theme = \"x\"\n")
	if s.Check(apply(installer, "codex", false)); s.Read(path) != "[tui]\ntheme = \"x\"\n" {
		t.Errorf("uninstall left %q", s.Read(path))
	}
	const own = "[tui]\nterminal_title = [\"project-name\"]\n"
	s.Write(path, own)
	if s.Check(apply(installer, "codex", true)); s.Read(path) != own {
		t.Errorf("the user's title became %q", s.Read(path))
	}
}

func TestCodexTrustIsReadByPosition(t *testing.T) {
	s, installer := newSetup(t)
	installer.Binary = "/tmp/rig3112202762/bin/muster"
	hooks := s.Home + "/.codex/hooks.json"
	s.Write(hooks, `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"theirs"}]},{"hooks":[{"type":"command","command":"`+installer.Binary+` hook codex"}]}]}}`)
	// Codex 0.177.4 wrote this hash for that command.
	const hash = "sha256:c3f191ba7a253f503e70ac1ce778a83020cbf8a4b36b4cbbefce820097750d61"
	for _, test := range []struct {
		place, hash         string
		untrusted, reworded bool
	}{{"0:0", hash, true, false}, {"1:0", hash, false, false}, {"1:0", "sha256:0", false, true}} {
		s.Write(s.Home+"/.codex/config.toml", `[hooks.state."`+hooks+":stop:"+test.place+"\"]\ntrusted_hash = \""+test.hash+"\"\n")
		if h := installer.Hooks(board.Codex); h.Untrusted != test.untrusted || h.Reworded != test.reworded {
			t.Errorf("%+v: got %+v", test, h)
		}
	}
}
