// Package homes says where each agent keeps its configuration.
package homes

import (
	"os"
	"path/filepath"

	"muster/internal/board"
)

// Of returns an agent's configuration directory, as this process's environment has it.
func Of(provider board.Provider) string {
	switch provider {
	case board.Claude:
		return dir("CLAUDE_CONFIG_DIR", ".claude")
	case board.Codex:
		return dir("CODEX_HOME", ".codex")
	}
	return filepath.Join(Config(), string(provider))
}

// Config returns XDG_CONFIG_HOME, which command-line programs follow on macOS too.
func Config() string { return dir("XDG_CONFIG_HOME", ".config") }

func dir(variable, inHome string) string {
	path := os.Getenv(variable)
	if path == "" {
		return filepath.Join(os.Getenv("HOME"), inHome)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
