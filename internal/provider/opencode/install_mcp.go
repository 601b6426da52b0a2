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
	return p.serverList().Register(plan)
}

// UnregisterServer implements provider.Registrar.
func (p Provider) UnregisterServer(plan *provider.InstallPlan) error {
	return p.serverList().Unregister(plan)
}

// InspectServer implements provider.Registrar.
func (p Provider) InspectServer(provider.Set) provider.ServerStatus { return p.serverList().Inspect() }
