// Package setup connects muster to the agents and to tmux by editing their
// configuration, and checks the result. It changes only what it adds.
//
// A target is a provider's hooks, the MCP server, tmux's keys or the status line. Setup.PlanInstall and
// Setup.PlanUninstall work out the change to one, for the caller to show or apply.
// Setup.Doctor checks them all, and a Hinter tells the dashboard of agents without hooks.
// What each agent needs comes from provider.Installer and provider.Registrar.
package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// Setup plans installs for one muster binary.
type Setup struct {
	Providers provider.Set
	// Binary is the path that hooks will run.
	Binary string
	Store  store.Store
}

// Targets lists what can be installed.
func (s Setup) Targets() []string {
	var agents []string
	for _, name := range s.Providers.With(hasInstaller).Names() {
		agents = append(agents, string(name))
	}
	return append(agents, MCP, Tmux, StatusLine)
}

// DefaultTargets lists the agents on PATH whose hooks can be installed. It is an error if there is none.
func (s Setup) DefaultTargets() ([]string, error) {
	return findOnPath(s.Providers.With(hasInstaller).Names())
}

// Extra is a target that is no agent's hooks.
type Extra struct {
	Target, Question string
	Installed        bool
}

// Extras lists those that have a use on this machine.
func (s Setup) Extras() (extras []Extra) {
	offer := func(hasUse bool, target, question string) {
		if hasUse {
			// One that cannot be planned says why when it is chosen.
			plan, err := s.PlanInstall(target)
			extras = append(extras, Extra{target, question, err == nil && len(plan.Edits) == 0})
		}
	}
	anyOnPath := func(able func(*provider.Spec) bool) bool {
		_, err := findOnPath(s.Providers.With(able).Names())
		return err == nil
	}
	offer(isOnPath("tmux"), Tmux, "Bind tmux keys for the sidebar, a popup, and a jump to who needs you?")
	offer(anyOnPath(func(p *provider.Spec) bool { return p.Registrar != nil }), MCP, "Let your agents delegate tasks to each other?")
	offer(anyOnPath(func(p *provider.Spec) bool { return p.StatusLiner != nil }), StatusLine,
		"Show cost and rate limits, by wrapping the agent's status line?")
	return extras
}

// PlanInstall works out how to install a target.
func (s Setup) PlanInstall(target string) (*provider.InstallPlan, error) {
	if strings.Contains(s.Binary, "/go-build") {
		return nil, errors.New("this binary is a temporary one of `go run`; build it with `make` and install that")
	}
	plan := s.newPlan()
	switch target {
	case Tmux:
		return plan, s.installKeys(plan)
	case MCP:
		return plan, s.registerServer(plan)
	case StatusLine:
		return plan, s.changeStatusLines(plan, provider.StatusLiner.WrapStatusLine)
	}
	installer, err := s.installer(target)
	if err != nil {
		return nil, err
	}
	return plan, installer.InstallHooks(plan)
}

// PlanUninstall works out how to take a target out again.
func (s Setup) PlanUninstall(target string) (*provider.InstallPlan, error) {
	plan := s.newPlan()
	switch target {
	case Tmux:
		return plan, s.uninstallKeys(plan)
	case MCP:
		return plan, s.unregisterServer(plan)
	case StatusLine:
		return plan, s.changeStatusLines(plan, provider.StatusLiner.UnwrapStatusLine)
	}
	installer, err := s.installer(target)
	if err != nil {
		return nil, err
	}
	return plan, installer.UninstallHooks(plan)
}

func (s Setup) newPlan() *provider.InstallPlan {
	return &provider.InstallPlan{Plan: confedit.Plan{Store: s.Store}, Muster: provider.Binary(s.Binary), Providers: s.Providers}
}

func (s Setup) installer(target string) (provider.Installer, error) {
	installer := s.Providers.Get(session.Provider(target)).Installer
	if installer == nil {
		return nil, fmt.Errorf("unknown target %q; choose from %s", target, strings.Join(s.Targets(), ", "))
	}
	return installer, nil
}

// inspectHooks reads how a provider's hooks stand, if it has any that muster can install.
func (s Setup) inspectHooks(p *provider.Spec) (provider.HookStatus, bool) {
	installer := p.Installer
	if installer == nil {
		return provider.HookStatus{}, false
	}
	return installer.InspectHooks(provider.Binary(s.Binary)), true
}

func (s Setup) hasHooks(p *provider.Spec) bool {
	hooks, _ := s.inspectHooks(p)
	return hooks.Installed()
}

func installCommand(name session.Provider) string { return "muster install " + string(name) }

func isOnPath(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}

// findOnPath returns those of the agents that are on PATH. It is an error if none is.
func findOnPath(agents []session.Provider) (found []string, err error) {
	for _, name := range agents {
		if isOnPath(string(name)) {
			found = append(found, string(name))
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("none of %s is on PATH", provider.List(agents, "and"))
	}
	return found, nil
}

// Binary returns the path by which the user runs muster. Links are not
// resolved: a package manager moves their targets with each upgrade.
func Binary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	selfInfo, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	for _, name := range []string{filepath.Base(os.Args[0]), os.Args[0]} {
		path, _ := exec.LookPath(name)
		info, err := os.Stat(path)
		if err == nil && os.SameFile(info, selfInfo) {
			return filepath.Abs(path)
		}
	}
	return self, nil
}

func hasInstaller(p *provider.Spec) bool { return p.Installer != nil }
func hasRegistrar(p *provider.Spec) bool { return p.Registrar != nil }

// StatusLine is the target that wraps the agents' status lines, to learn of cost and rate limits.
const StatusLine = "statusline"

// changeStatusLines makes a change for each provider that has a status line.
func (s Setup) changeStatusLines(plan *provider.InstallPlan, change func(provider.StatusLiner, *provider.InstallPlan) error) error {
	for _, p := range s.Providers {
		if liner := p.StatusLiner; liner != nil {
			if err := change(liner, plan); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkStatusLine has nothing to say of a status line that is not wrapped, which is the usual case.
func checkStatusLine(p *provider.Spec) []provider.Finding {
	liner := p.StatusLiner
	if liner == nil {
		return nil
	}
	binary := liner.StatusLineBinary()
	if binary == "" {
		return nil
	}
	return checkBinaries("the status line runs", []string{binary}, "muster install "+StatusLine)
}
