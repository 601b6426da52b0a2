package proc

import (
	"slices"
	"strings"

	"muster/internal/board"
)

// Provider returns the agent that the process is by its name, or "".
func (i Info) Provider() board.Provider {
	// The npm packages give their native programs names such as .opencode and claude.exe.
	name := board.Provider(strings.TrimSuffix(strings.TrimPrefix(i.Name, "."), ".exe"))
	if !slices.Contains(board.Providers(), name) {
		return ""
	}
	return name
}

// Serves reports whether the process is Codex's daemon or opencode's service.
func Serves(i Info) bool {
	switch i.Provider() {
	case board.Codex:
		return slices.Contains(Args(i.PID), "app-server")
	case board.OpenCode:
		return slices.Contains(Args(i.PID), "--service")
	}
	return false
}
