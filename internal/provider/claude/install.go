package claude

import (
	"os"
	"path/filepath"
	"regexp"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
)

// hookTimeout, in seconds, replaces a default of minutes, should a hook ever hang.
const hookTimeout = 5

func (p Provider) hookFile(muster provider.Binary) commandhook.File {
	return commandhook.File{
		Path:     filepath.Join(p.Home().Dir(), "settings.json"),
		Muster:   muster,
		Provider: Name,
		// The last two only say who asks and what, so an install without them is still whole.
		Events:  append(hookNames(), "Elicitation", "Notification"),
		Timeout: hookTimeout,
	}
}

// InstallHooks implements provider.Installer.
func (p Provider) InstallHooks(plan *provider.InstallPlan) error {
	file := p.hookFile(plan.Muster)
	noteAskHook(plan, file.Path)
	err := plan.EditJSON(confedit.JSONFile{Path: file.Path}, func(edit *confedit.JSONEdit) error {
		if err := file.AddTo(edit); err != nil {
			return err
		}
		return askHook().add(edit, plan.Muster, file.Call(edit.Document))
	})
	if err != nil {
		return err
	}
	return p.installMod(plan)
}

// UninstallHooks implements provider.Installer.
func (p Provider) UninstallHooks(plan *provider.InstallPlan) error {
	file := p.hookFile(plan.Muster)
	if err := p.uninstallMod(plan); err != nil {
		return err
	}
	return plan.EditJSON(confedit.JSONFile{Path: file.Path}, func(edit *confedit.JSONEdit) error {
		askHook().remove(edit)
		file.RemoveFrom(edit, plan)
		return nil
	})
}

// InspectHooks implements provider.Installer.
func (p Provider) InspectHooks(muster provider.Binary) provider.HookStatus {
	file := p.hookFile(muster)
	doc, err := confedit.ReadDocument(file.Path, false)
	if err != nil {
		return provider.HookStatus{Fault: err}
	}
	status := commandhook.Inspect(hookNames(), file.List(doc))
	inspectAskHook(doc, &status)
	p.inspectMod(&status)
	if doc.At("disableAllHooks").IsTrue() {
		status.Disabled = "disableAllHooks is true in " + file.Path
	}
	return status
}

// statePath is the file in which every running Claude saves its own state.
// It lies beside the default home, but inside one that has been moved.
func (p Provider) statePath() string {
	dir := p.Home().Dir()
	if os.Getenv(p.Home().Variable) == "" {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, ".claude.json")
}

func (p Provider) serverList() provider.ServerList {
	return provider.ServerList{
		Files:    []confedit.JSONFile{{Path: p.statePath(), Locked: true}},
		Places:   [][]string{{"mcpServers"}},
		Variable: regexp.MustCompile(`\$\{([^}]+)\}`),
		Entry:    `{"type":"stdio","command":%s,"args":["mcp"]}`,
	}
}

// RegisterServer implements provider.Registrar.
func (p Provider) RegisterServer(plan *provider.InstallPlan) error {
	if err := p.serverList().Register(plan); err != nil {
		return err
	}
	return p.addWakeHooks(plan)
}

// UnregisterServer implements provider.Registrar.
func (p Provider) UnregisterServer(plan *provider.InstallPlan) error {
	if err := p.serverList().Unregister(plan); err != nil {
		return err
	}
	return p.removeWakeHooks(plan)
}

// InspectServer implements provider.Registrar.
func (p Provider) InspectServer(provider.Set) provider.ServerStatus {
	status := p.serverList().Inspect()
	if len(status.Binaries) > 0 {
		status.Findings = p.inspectWakeHooks()
	}
	return status
}
