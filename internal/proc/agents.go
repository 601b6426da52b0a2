package proc

import (
	"os"
	"slices"
	"strconv"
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

// Host finds the agent that ran pid, a hook's or server's parent. That is the
// nearest process that is no shell, unless it is a wrapper with Claude above it.
// CLAUDE_PID alone will not do: an old Claude started by a new one inherits it.
func Host(provider board.Provider, pid int) (Info, bool) {
	shells := []string{"sh", "bash", "dash", "zsh", "fish", "ksh", "env"}
	var nearest Info
	for info := range Lineage(pid) {
		if info.Provider() == provider || provider == board.Claude && os.Getenv("CLAUDE_PID") == strconv.Itoa(info.PID) {
			return info, true
		}
		if nearest.PID != 0 || info.PID == 1 || slices.Contains(shells, info.Name) {
			continue
		}
		// Claude may go by its runtime's name, or by its version.
		if nearest = info; provider != board.Claude || info.Name == "node" || info.Name == "bun" || strings.Trim(info.Name, "0123456789.") == "" {
			break
		}
	}
	return nearest, nearest.PID != 0
}

// Task returns the id of the delegated task that the process is part of, or "".
func Task(pid int) string {
	for info := range Lineage(pid) {
		if id := Supervises(info.PID); id != "" || Serves(info) {
			return id
		}
	}
	return ""
}
