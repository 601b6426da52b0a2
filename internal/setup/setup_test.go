package setup_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/test/stage/installtest"
)

func TestEmptyFilesAreGivenBack(t *testing.T) {
	names := []string{
		"/.claude/settings.json", "/.claude.json", "/.codex/hooks.json", "/.codex/config.toml",
		"/.config/opencode/opencode.json", "/.tmux.conf",
	}
	for _, blank := range []string{"", "\n", "\ufeff", " \r\n"} {
		m := installtest.New(t)
		for _, name := range names {
			m.Write(m.Home+name, blank)
		}
		m.Install(m.Setup.Targets()...)
		m.Uninstall(m.Setup.Targets()...)
		for _, name := range names {
			m.Holds(m.Home+name, blank)
			m.Check(os.RemoveAll(m.Home + name))
		}
		// That a file was once there, and empty, is forgotten when the user deletes it.
		m.Install(m.Setup.Targets()...)
		m.Uninstall(m.Setup.Targets()...)
		for _, name := range names {
			m.Lacks(m.Home + name)
		}
	}
}

func TestTheFirstReleasesInstallStillWorks(t *testing.T) {
	m, _ := installtest.NewFirstRelease(t)
	m.TrustCodexHooks(m.Home+"/.codex/hooks.json", m.Setup.Binary+" hook codex", "")
	m.NothingIsBroken()
	if fine := m.Findings(provider.Fine); !strings.Contains(fine, "hooks are trusted") {
		t.Error(fine)
	}
	if advice := m.Findings(provider.Advice); strings.Count(advice, "if muster could not start") != 2 {
		t.Error(advice)
	}
}

func TestTheFirstReleasesInstallIsRenewedAndRemoved(t *testing.T) {
	for _, reinstall := range []bool{false, true} {
		m, paths := installtest.NewFirstRelease(t)
		if reinstall {
			m.Install(m.Setup.Targets()...)
			for name, events := range map[string]int{"/.claude/settings.json": 14, "/.codex/hooks.json": 10} {
				got := m.Read(m.Home + name)
				silenced := strings.Count(got, " >/dev/null 2>&1 || cat >/dev/null 2>&1 || true")
				if strings.Count(got, "muster hook") != events || silenced != events {
					t.Errorf("a reinstall wrote %s", got)
				}
			}
		}
		m.Uninstall(m.Setup.Targets()...)
		for _, path := range paths {
			m.Lacks(path)
		}
	}
}

func TestTheUserIsToldOfAProviderThatCannotBeInstalled(t *testing.T) {
	m := installtest.New(t)
	m.Setup.Providers = append(m.Setup.Providers, &provider.Spec{Name: "plain"})
	m.WriteProgram(m.Home+"/.local/bin/plain", "#!/bin/sh\n")
	if _, err := m.Setup.PlanInstall("plain"); err == nil || slices.Contains(m.Setup.Targets(), "plain") {
		t.Errorf("it is a target: %v", m.Setup.Targets())
	}
	plan, err := m.Setup.PlanInstall("mcp")
	m.Check(err)
	if !slices.Contains(plan.Notes, "muster cannot give plain the tools") {
		t.Errorf("install mcp says %q", plan.Notes)
	}
	if absent := m.Findings(provider.Absent); !strings.Contains(absent, "plain: muster cannot install hooks for it") {
		t.Error(absent)
	}
}

func TestATmuxConfigThatEndsInACarriageReturn(t *testing.T) {
	m := installtest.New(t)
	path := m.Home + "/.tmux.conf"

	const mixed = "set -g mouse on\nset -g base-index 1\r"
	m.Write(path, mixed)
	m.Install("tmux")
	m.Uninstall("tmux")
	m.Holds(path, mixed)

	const crOnly = "set -g mouse on\rset -g base-index 1\r"
	m.Write(path, crOnly)
	if _, err := m.Setup.PlanInstall("tmux"); err == nil || !strings.Contains(err.Error(), "carriage return") {
		t.Errorf("a file that tmux reads as one line: %v", err)
	}
	m.Uninstall("tmux")
	m.Holds(path, crOnly)
}
