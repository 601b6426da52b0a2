package pi

import (
	_ "embed"
	"path/filepath"

	"muster/internal/confedit"
	"muster/internal/provider"
)

//go:embed extension.js
var extensionSource string

func (p Provider) extension() provider.Plugin {
	return provider.Plugin{
		Path: filepath.Join(p.Home().Dir(), "extensions", "muster.js"), Agent: Name, Source: extensionSource + provider.RelaySource,
	}
}

// InstallHooks implements provider.Installer.
func (p Provider) InstallHooks(plan *provider.InstallPlan) error {
	before := len(plan.Edits)
	if err := p.extension().Install(plan); err != nil {
		return err
	}
	if len(plan.Edits) > before {
		plan.Note("type /reload in each open Pi, or restart it, to load the extension")
	}
	return nil
}

// UninstallHooks implements provider.Installer.
func (p Provider) UninstallHooks(plan *provider.InstallPlan) error {
	return p.extension().Uninstall(plan)
}

// InspectHooks implements provider.Installer.
func (p Provider) InspectHooks(provider.Binary) provider.HookStatus {
	var status provider.HookStatus
	p.extension().Inspect(&status)
	return status
}

func (p Provider) serverList() provider.ServerList {
	return provider.ServerList{
		Files:  []confedit.JSONFile{{Path: filepath.Join(p.Home().Dir(), "mcp.json")}},
		Places: [][]string{{"mcpServers"}},
		// With any other exposure, the model reaches the tools only through scripts.
		Entry: `{"command":%s,"args":["mcp"],"exposure":"direct"}`,
	}
}

// RegisterServer implements provider.Registrar.
func (p Provider) RegisterServer(plan *provider.InstallPlan) error {
	return p.serverList().Register(plan)
}

// UnregisterServer implements provider.Registrar.
func (p Provider) UnregisterServer(plan *provider.InstallPlan) error {
	return p.serverList().Unregister(plan)
}

// InspectServer implements provider.Registrar.
func (p Provider) InspectServer(provider.Set) provider.ServerStatus {
	status := p.serverList().Inspect()
	if len(status.Binaries) == 0 {
		return status
	}
	if !p.InspectHooks("").Installed() {
		status.Findings = append(status.Findings,
			provider.Advice.WithFix("pi cannot delegate or be woken without muster's extension", "muster install pi"))
	}
	status.Findings = append(status.Findings,
		provider.Fine.Finding("pi's own access is unknown, since any extension can limit it, "+
			"so its tasks get read until you run `muster install mcp --access edit`"))
	return status
}
