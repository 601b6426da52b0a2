package codex

import (
	"fmt"
	"path/filepath"

	"muster/internal/confedit"
)

// userConfig is the part of config.toml that install and doctor read.
type userConfig struct {
	TUI struct {
		Title []string `toml:"terminal_title"`
	} `toml:"tui"`
	Servers  map[string]serverEntry `toml:"mcp_servers"`
	Features struct {
		Hooks           *bool `toml:"hooks"`
		DaemonAutoStart *bool `toml:"daemon_auto_start"`
	} `toml:"features"`
	Hooks struct {
		// State is keyed by a hook's file and position.
		State map[string]hookApproval `toml:"state"`
	} `toml:"hooks"`
}

func userConfigPath() string { return filepath.Join(Provider{}.Home().Dir(), "config.toml") }

func readUserConfig() (userConfig, confedit.TOML, error) {
	content, err := confedit.Read(userConfigPath())
	if err != nil {
		return userConfig{}, "", err
	}
	config, err := confedit.ParseTOML[userConfig](string(content))
	if err != nil {
		err = fmt.Errorf("%s: %w", userConfigPath(), err)
	}
	return config, confedit.TOML(content), err
}
