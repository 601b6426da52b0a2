package codex

import (
	"fmt"
	"path/filepath"
	"slices"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
)

func hookFile(muster provider.Binary) commandhook.File {
	path := filepath.Join(Provider{}.Home().Dir(), "hooks.json")
	return commandhook.File{Path: path, Muster: muster, Provider: Name, Events: hookNames()}
}

// hookLists are the two places from which Codex takes hooks.
type hookLists struct {
	// json is hooks.json, and toml is config.toml.
	json, toml commandhook.List
}

func readHookLists(muster provider.Binary) (hookLists, error) {
	file := hookFile(muster)
	doc, err := confedit.ReadDocument(file.Path, false)
	if err != nil {
		return hookLists{}, err
	}
	content, err := confedit.Read(userConfigPath())
	if err != nil {
		return hookLists{}, err
	}
	inTOML, err := listTOMLHooks(muster, confedit.TOML(content))
	if err != nil {
		return hookLists{}, fmt.Errorf("%s: %w", userConfigPath(), err)
	}
	return hookLists{json: file.List(doc), toml: inTOML}, nil
}

// belongInTOML chooses config.toml over hooks.json. Codex warns at each start if both hold hooks,
// so muster's go where the user's are. They never leave a file in which the user has adapted them.
func (l hookLists) belongInTOML() bool {
	adapted := func(h commandhook.Handler) bool { return h.Extended || !h.OnlyRunsHook }
	usersInTOML := l.toml.Others > 0
	usersInJSON := l.json.Others > 0
	switch {
	case slices.ContainsFunc(l.toml.Ours, adapted):
		return true
	case slices.ContainsFunc(l.json.Ours, adapted):
		return false
	case usersInTOML != usersInJSON:
		return usersInTOML
	}
	return len(l.toml.Ours) > 0
}

// InstallHooks implements provider.Installer. It also has the terminal's title show the thread.
func (Provider) InstallHooks(plan *provider.InstallPlan) error {
	lists, err := readHookLists(plan.Muster)
	if err != nil {
		return err
	}
	inTOML := lists.belongInTOML()
	if inTOML {
		err = hookFile(plan.Muster).Remove(plan)
	} else {
		err = hookFile(plan.Muster).Add(plan, lists.toml.Ours...)
	}
	if err != nil {
		return err
	}
	hooksChange := len(plan.Edits) > 0
	err = plan.EditText(userConfigPath(), func(content string) (string, error) {
		var text confedit.TOML
		var err error
		if inTOML {
			text, err = addTOMLHooks(plan.Muster, confedit.TOML(content), lists.json.Ours)
		} else {
			text, err = removeTOMLHooks(plan, confedit.TOML(content))
		}
		if err != nil {
			return "", err
		}
		hooksChange = hooksChange || string(text) != content
		return addTitleSetting(plan, string(text))
	})
	if err != nil {
		return err
	}
	// Hooks leave one file only once the other has them.
	plan.Ordered = len(lists.json.Ours)+len(lists.toml.Ours) > 0
	if inTOML {
		slices.Reverse(plan.Edits)
	}
	if hooksChange {
		plan.Note("Codex runs no hook until you approve it: %s", howToApprove)
	}
	return nil
}

// UninstallHooks implements provider.Installer.
func (Provider) UninstallHooks(plan *provider.InstallPlan) error {
	lists, err := readHookLists(plan.Muster)
	if err != nil {
		return err
	}
	if err := hookFile(plan.Muster).Remove(plan); err != nil {
		return err
	}
	hooksChange := len(plan.Edits) > 0
	err = plan.EditText(userConfigPath(), func(content string) (string, error) {
		text, err := removeTOMLHooks(plan, confedit.TOML(content))
		if err != nil {
			return "", err
		}
		hooksChange = hooksChange || string(text) != content
		return removeTitleSetting(string(text))
	})
	if hooksChange && lists.json.Others+lists.toml.Others > 0 {
		plan.Note("Codex may ask you to review any hooks that came after muster's again")
	}
	return err
}

// InspectHooks implements provider.Installer.
func (Provider) InspectHooks(muster provider.Binary) provider.HookStatus {
	lists, err := readHookLists(muster)
	if err != nil {
		return provider.HookStatus{Fault: err}
	}
	status := commandhook.Inspect(hookNames(), lists.json, lists.toml)
	config, _, err := readUserConfig()
	status.Fault = err
	if isTurnedOff(config.Features.Hooks) {
		status.Disabled = "features.hooks is false in " + userConfigPath()
	}
	status.Findings = []provider.Finding{config.checkTrust(lists.json, lists.toml)}
	return status
}

// isTurnedOff reads a setting that is on by default.
func isTurnedOff(setting *bool) bool { return setting != nil && !*setting }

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
