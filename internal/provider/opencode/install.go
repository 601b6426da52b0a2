package opencode

import (
	_ "embed"
	"os"
	"path/filepath"

	"muster/internal/config"
	"muster/internal/provider"
)

// Each plugin file is the shared parts, and then the entry point for one line of opencode.
var (
	//go:embed plugin/forward.js
	pluginShared string
	//go:embed plugin/wake.js
	pluginWake string
	//go:embed plugin/answer.js
	pluginAnswer string
	//go:embed plugin/v1.js
	pluginEntryV1 string
	//go:embed plugin/v2.js
	pluginEntryV2 string
)

// plugins has one for each line of opencode. Both lines load the pair without complaint.
func (p Provider) plugins() []provider.Plugin {
	shared := pluginShared + provider.RelaySource + pluginWake + pluginAnswer
	return []provider.Plugin{
		{Path: filepath.Join(p.Home().Dir(), "plugins", "muster.js"), Agent: Name, Source: shared + pluginEntryV1},
		{Path: filepath.Join(p.pluginFolderV2(), "tui.js"), Agent: Name, Source: shared + pluginEntryV2},
	}
}

func (p Provider) pluginFolderV2() string {
	return filepath.Join(p.Home().Dir(), "plugins", "muster-tui")
}

// InstallHooks implements provider.Installer.
func (p Provider) InstallHooks(plan *provider.InstallPlan) error {
	for _, plugin := range p.plugins() {
		if err := plugin.Install(plan); err != nil {
			return err
		}
	}
	if len(plan.Edits) > 0 {
		plan.Note("restart opencode to load the plugin")
		if config.Answers() {
			plan.NoteAnswers(config.Path())
		}
	}
	return nil
}

// UninstallHooks implements provider.Installer.
func (p Provider) UninstallHooks(plan *provider.InstallPlan) error {
	for _, plugin := range p.plugins() {
		if err := plugin.Uninstall(plan); err != nil {
			return err
		}
	}
	if len(plan.Edits) > 0 {
		plan.Then = func() ([]string, error) {
			_ = os.Remove(p.pluginFolderV2()) // It stays if it holds anything else.
			return nil, nil
		}
	}
	return nil
}

// InspectHooks implements provider.Installer.
func (p Provider) InspectHooks(provider.Binary) provider.HookStatus {
	var status provider.HookStatus
	for _, plugin := range p.plugins() {
		plugin.Inspect(&status)
	}
	if status.Outdated != "" {
		status.Outdated += ", so answers and prompts from the dashboard, context, cost and waking when tasks end may not work"
	}
	if len(status.Missing) == 0 && status.Outdated == "" && config.Answers() {
		status.Findings = append(status.Findings, provider.AnswersWork())
	}
	return status
}
