package setup_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"muster/internal/setup"
	"muster/internal/stage"
)

func applyAll(s *stage.Stage, installer setup.Setup, install bool) {
	s.T.Helper()
	for _, target := range setup.Targets() {
		s.Check(apply(installer, target, install))
	}
}

func TestEmptyFilesAreGivenBack(t *testing.T) {
	for _, blank := range []string{"", "\n", "\ufeff", " \r\n"} {
		s, installer := newMachine(t)
		names := []string{
			".claude/settings.json", ".claude.json", ".codex/hooks.json", ".codex/config.toml",
			".config/opencode/opencode.json", ".tmux.conf",
		}
		for _, name := range names {
			s.Write(s.Home+"/"+name, blank)
		}
		applyAll(s, installer, true)
		applyAll(s, installer, false)
		for _, name := range names {
			if got, err := os.ReadFile(s.Home + "/" + name); err != nil || string(got) != blank {
				t.Errorf("%s held %q, and now %q: %v", name, blank, got, err)
			}
			s.Check(os.RemoveAll(s.Home + "/" + name))
		}
		applyAll(s, installer, true)
		applyAll(s, installer, false)
		for _, name := range names {
			if _, err := os.Stat(s.Home + "/" + name); err == nil {
				t.Errorf("%s was deleted before the install, and is there now", name)
			}
		}
	}
}

// firstRelease sets a machine up as the first release did, and returns its files.
func firstRelease(t *testing.T) (s *stage.Stage, installer setup.Setup, paths []string) {
	archive, err := txtar.ParseFile("testdata/first-release.txtar")
	s, installer = newMachine(t)
	s.Check(err)
	for _, f := range archive.Files {
		paths = append(paths, s.Home+"/"+f.Name)
		s.Write(s.Home+"/"+f.Name, strings.ReplaceAll(string(f.Data), "$BIN/muster", installer.Binary))
	}
	return s, installer, paths
}

func TestTheFirstReleasesInstallStillWorks(t *testing.T) {
	s, installer, _ := firstRelease(t)
	trust(s, s.Home+"/.codex/hooks.json", installer.Binary+" hook codex", "")
	if broken := findings(t, installer, setup.Broken); broken != "" {
		t.Error(broken)
	}
	if fine := findings(t, installer, setup.Fine); !strings.Contains(fine, "hooks are trusted") {
		t.Error(fine)
	}
	if advice := findings(t, installer, setup.Advice); strings.Count(advice, "if muster could not start") != 2 {
		t.Error(advice)
	}
}

func TestTheFirstReleasesInstallIsRenewedAndRemoved(t *testing.T) {
	for _, reinstall := range []bool{false, true} {
		s, installer, paths := firstRelease(t)
		if reinstall {
			applyAll(s, installer, true)
			for name, events := range map[string]int{"/.claude/settings.json": 12, "/.codex/hooks.json": 10} {
				if got := s.Read(s.Home + name); strings.Count(got, "muster hook") != events || strings.Count(got, "|| true") != events {
					t.Errorf("a reinstall wrote %s", got)
				}
			}
		}
		applyAll(s, installer, false)
		for _, path := range paths {
			if left, err := os.ReadFile(path); err == nil {
				t.Errorf("uninstall left %s: %s", path, left)
			}
		}
	}
}
