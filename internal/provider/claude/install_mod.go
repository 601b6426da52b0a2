package claude

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/provider"
)

//go:embed mod/register.js
var modSource string

// modDir is among the user's skills, from where Claude loads a plugin with no question and no setting.
func (p Provider) modDir() string { return filepath.Join(p.Home().Dir(), "skills", "muster-relay") }

func (p Provider) mod() provider.Plugin {
	return provider.Plugin{Path: filepath.Join(p.modDir(), "hooks", "register.js"), Agent: Name, Source: modSource}
}

// modManifests returns the files that make a plugin of the module, each with its content.
func (p Provider) modManifests() [][2]string {
	return [][2]string{
		{filepath.Join(p.modDir(), "hooks", "hooks.json"), `{"modules": ["./register.js"]}`},
		{
			filepath.Join(p.modDir(), ".claude-plugin", "plugin.json"),
			`{"name": "muster-relay", "description": "Takes the prompts that you send from muster"}`,
		},
	}
}

func (p Provider) installMod(plan *provider.InstallPlan) error {
	if err := p.mod().Install(plan); err != nil {
		return err
	}
	for _, file := range p.modManifests() {
		if err := plan.EditFile(file[0], func([]byte) ([]byte, error) { return []byte(file[1] + "\n"), nil }); err != nil {
			return err
		}
	}
	return nil
}

func (p Provider) uninstallMod(plan *provider.InstallPlan) error {
	before := len(plan.Edits)
	if err := p.mod().Uninstall(plan); err != nil || len(plan.Edits) == before {
		return err
	}
	for _, file := range p.modManifests() {
		if err := plan.EditFile(file[0], func([]byte) ([]byte, error) { return nil, nil }); err != nil {
			return err
		}
	}
	plan.Then = func() ([]string, error) {
		// Claude writes its types there.
		_ = os.RemoveAll(filepath.Join(p.modDir(), ".claude-plugin", "types"))
		for _, path := range []string{"tsconfig.json", ".claude-plugin", "hooks", ".", ".."} {
			_ = os.Remove(filepath.Join(p.modDir(), path)) // A folder stays if it holds anything else.
		}
		return nil, nil
	}
	return nil
}

// inspectMod only advises: the hooks work without it.
func (p Provider) inspectMod(status *provider.HookStatus) {
	var own provider.HookStatus
	p.mod().Inspect(&own)
	isMissing := func(file [2]string) bool {
		_, err := os.Stat(file[0])
		return err != nil
	}
	if len(own.Missing) > 0 || own.Outdated != "" || slices.ContainsFunc(p.modManifests(), isMissing) {
		const problem = "it cannot be sent prompts from muster: the mod for that is missing or old"
		status.Findings = append(status.Findings, provider.Advice.WithFix(problem, "muster install claude"))
	}
	if status.Installed() {
		status.Binaries = append(status.Binaries, own.Binaries...)
	}
}
