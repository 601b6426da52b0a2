package provider_test

import (
	"testing"

	"muster/internal/proc"
	"muster/internal/provider/all"
	"muster/internal/session"
)

func TestAgentsAreKnownUnderTheirOtherNames(t *testing.T) {
	for name, want := range map[string]session.Provider{
		"codex": "codex", "codex-x86_64-un": "codex", "codex-aarch64-a": "codex", "codex-0.177.4": "codex", ".codex-wrapped": "codex",
		"opencode.exe": "opencode", ".opencode-wrapp": "opencode", "opencode-linux-": "opencode", "opencode2": "opencode",
		"claude-v2.1.358": "claude",
		"codex-linux-san": "", "codex-code-mode": "", "claude-squad": "", "codexbar": "", "codex-a": "", "my-codex": "",
	} {
		var got session.Provider
		if p, found := all.Providers().Of(proc.Info{Name: name}); found {
			got = p.Name
		}
		if got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
