package opencode

import (
	"path/filepath"
	"regexp"

	"muster/internal/confedit"
	"muster/internal/disk"
	"muster/internal/provider"
)

func (p Provider) serverList() provider.ServerList {
	plain := confedit.JSONFile{Path: filepath.Join(p.Home().Dir(), "opencode.json"), Comments: true}
	commented := confedit.JSONFile{Path: filepath.Join(p.Home().Dir(), "opencode.jsonc"), Comments: true}
	files := []confedit.JSONFile{plain, commented}
	if disk.Stat(commented.Path).Exists() {
		files = []confedit.JSONFile{commented, plain}
	}
	return provider.ServerList{
		Files: files,
		// 2.x reads 1.x's form too.
		Places:   [][]string{{"mcp"}, {"mcp", "servers"}},
		Variable: regexp.MustCompile(`\{env:([^}]+)\}`),
		Entry:    `{"type":"local","command":[%s,"mcp"]}`,
	}
}

// RegisterServer implements provider.Registrar.
func (p Provider) RegisterServer(plan *provider.InstallPlan) error {
	if err := p.serverList().Register(plan); err != nil {
		return err
	}
	// The plugin does the waking, which an older one cannot.
	if status := p.InspectHooks(plan.Muster); status.Outdated != "" && len(status.Missing) == 0 {
		return p.InstallHooks(plan)
	}
	return nil
}

// UnregisterServer implements provider.Registrar.
func (p Provider) UnregisterServer(plan *provider.InstallPlan) error {
	return p.serverList().Unregister(plan)
}

// InspectServer implements provider.Registrar.
func (p Provider) InspectServer(provider.Set) provider.ServerStatus { return p.serverList().Inspect() }
