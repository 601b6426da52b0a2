package codex

import (
	"strings"
	"testing"
)

func TestAnOptionsValueIsNoSubcommand(t *testing.T) {
	for line, want := range map[string]string{
		"codex":                             "",
		"codex -p review":                   "",
		"codex --cd app-server":             "",
		"codex -C sandbox resume":           "",
		"codex -p review exec -":            "exec",
		"codex -c a=b app-server":           "app-server",
		"codex app-server --managed-daemon": "app-server",
		"codex exec app-server":             "exec",
	} {
		if got := headlessCommand(strings.Fields(line)); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
