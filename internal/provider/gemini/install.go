package gemini

import (
	"os"
	"path/filepath"
	"slices"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
)

const (
	// hookTimeout, in milliseconds, replaces a default of a minute, should a hook ever hang.
	hookTimeout = 5000
	// hookName is what Gemini CLI shows in its footer, in place of the whole command.
	hookName = "muster"
)

func (p Provider) settingsFile() confedit.JSONFile {
	return confedit.JSONFile{Path: filepath.Join(p.Home().Dir(), "settings.json"), Comments: true}
}

func (p Provider) hookFile(muster provider.Binary) commandhook.File {
	return commandhook.File{
		Path: p.settingsFile().Path, Muster: muster, Provider: Name, Events: hookNames(), Timeout: hookTimeout, Name: hookName,
	}
}

// InstallHooks implements provider.Installer.
func (p Provider) InstallHooks(plan *provider.InstallPlan) error {
	plan.Note("%s", trustRule)
	return plan.EditJSON(p.settingsFile(), func(edit *confedit.JSONEdit) error { return p.hookFile(plan.Muster).AddTo(edit) })
}

// UninstallHooks implements provider.Installer.
func (p Provider) UninstallHooks(plan *provider.InstallPlan) error {
	return plan.EditJSON(p.settingsFile(), func(edit *confedit.JSONEdit) error {
		p.hookFile(plan.Muster).RemoveFrom(edit, plan)
		return nil
	})
}

// InspectHooks implements provider.Installer.
func (p Provider) InspectHooks(muster provider.Binary) provider.HookStatus {
	file := p.hookFile(muster)
	settings, err := confedit.ReadDocument(file.Path, true)
	if err != nil {
		return provider.HookStatus{Fault: err}
	}
	status := commandhook.Inspect(hookNames(), file.List(settings))
	isOurs := func(name confedit.Node) bool { return name.Text() == hookName }
	switch {
	case settings.At("hooksConfig", "enabled").IsFalse():
		status.Disabled = "hooksConfig.enabled is false in " + file.Path
	case slices.ContainsFunc(settings.At("hooksConfig", "disabled").Elements(), isOurs):
		status.Disabled = "hooksConfig.disabled lists " + hookName + " in " + file.Path
	}
	status.Findings = p.checkTrust(settings)
	sandbox := settings.At("tools", "sandbox")
	if sandbox.IsTrue() || sandbox.Text() != "" || !slices.Contains([]string{"", "0", "false"}, os.Getenv("GEMINI_SANDBOX")) {
		status.Findings = append(status.Findings, provider.Advice.WithFix(
			"its sandbox keeps hooks from reaching muster, so it has no row", "turn off tools.sandbox and GEMINI_SANDBOX"))
	}
	if settings.At("ui", "hideWindowTitle").IsTrue() || settings.At("ui", "dynamicWindowTitle").IsFalse() {
		status.Findings = append(status.Findings, provider.Advice.WithFix(
			"its title does not show its state, so a call that you approve reads blocked until it ends",
			"remove ui.hideWindowTitle and ui.dynamicWindowTitle from "+file.Path))
	}
	return status
}
