package setup

import (
	"muster/internal/provider"
	"muster/internal/session"
)

// MCP is the target that registers the delegation server.
const MCP = "mcp"

// registerServer registers it with each agent on PATH.
func (s Setup) registerServer(plan *provider.InstallPlan) error {
	if _, err := findOnPath(s.Providers.With(hasRegistrar).Names()); err != nil {
		return err
	}
	for _, p := range s.Providers {
		if !isOnPath(string(p.Name)) {
			continue
		}
		registrar := p.Registrar
		if registrar == nil {
			plan.Note("muster cannot give %s the tools", p.Name)
			continue
		}
		if err := registrar.RegisterServer(plan); err != nil {
			return err
		}
		if s.lacksHooks(p) {
			plan.Note("also run `%s`: muster learns a parent's thread and access from its hooks", installCommand(p.Name))
		}
	}
	plan.Note("restart the agents to load the tools")
	return nil
}

// unregisterServer also takes it from agents that have left PATH.
func (s Setup) unregisterServer(plan *provider.InstallPlan) error {
	for _, p := range s.Providers {
		registrar := p.Registrar
		if registrar == nil {
			continue
		}
		if err := registrar.UnregisterServer(plan); err != nil {
			return err
		}
	}
	return nil
}

// lacksHooks reports whether a provider has hooks that muster could install, and has not.
func (s Setup) lacksHooks(p *provider.Spec) bool {
	hooks, installable := s.inspectHooks(p)
	return installable && !hooks.Installed()
}

func (s Setup) checkServer() []provider.Finding {
	var findings []provider.Finding
	for _, p := range s.Providers {
		findings = append(findings, s.checkRegistration(p)...)
	}
	if len(findings) == 0 {
		return []provider.Finding{provider.Absent.Finding("not installed; `muster install mcp` lets agents delegate")}
	}
	return append(findings, provider.Fine.Finding(DescribeAccess(s.Store.Granted())))
}

func (s Setup) checkRegistration(p *provider.Spec) []provider.Finding {
	registrar := p.Registrar
	if registrar == nil {
		return nil
	}
	name := string(p.Name)
	server := registrar.InspectServer(s.Providers)
	var findings []provider.Finding
	if server.Fault != nil {
		findings = append(findings, provider.Advice.WithFix(server.Fault.Error(), "correct that file"))
	}
	findings = append(findings, checkBinaries(name+" runs", server.Binaries, "muster install mcp")...)
	findings = append(findings, server.Findings...)
	if len(server.Binaries) > 0 && s.lacksHooks(p) {
		problem := name + " has no hooks, so muster may not know a parent's thread or access"
		findings = append(findings, provider.Advice.WithFix(problem, installCommand(p.Name)))
	}
	return findings
}

// DescribeAccess says what children can get.
func DescribeAccess(granted session.Access) string {
	text := "a child gets its parent's own access (read, edit or full)"
	if granted.Exceeds(session.Read) {
		return text + ", and any agent may ask for up to " + string(granted)
	}
	return text + ", and never more"
}
