package provider_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/setup"
	"muster/test/stage/installtest"
)

// usersFiles gives the content of a user's file by its extension. A file with any other is muster's alone, such as a plugin.
type usersFiles map[string]string

func startingFiles() map[string]usersFiles {
	const json = "{\n    \"mine\": [1.50, \"<\\u00e9>\"]\n}\n"
	return map[string]usersFiles{
		"absent":       {},
		"empty":        {".json": "", ".toml": ""},
		"blank":        {".json": "\ufeff \r\n", ".toml": "\ufeff \r\n"},
		"empty object": {".json": "{}\n", ".toml": "# mine\n"},
		"filled":       {".json": json, ".toml": "mine = 1.50 # why\n\n[other]\nkey = 'x'\n"},
		"CRLF, no end": {".json": "{\r\n\t\"mine\": {}\r\n}", ".toml": "mine = 1\r\n[other]\r\nkey = 'x'"},
	}
}

// installTargets lists the targets that a provider's abilities give it.
func installTargets(p *provider.Spec) []string {
	var targets []string
	if ok := p.Installer != nil; ok {
		targets = append(targets, string(p.Name))
	}
	if ok := p.Registrar != nil; ok {
		targets = append(targets, setup.MCP)
	}
	return targets
}

// machineWithOnly keeps the other providers out of `install mcp`.
func machineWithOnly(t *testing.T, p *provider.Spec) *installtest.Machine {
	m := installtest.New(t)
	m.Setup.Providers = provider.Set{p}
	return m
}

// filesInHome returns the content of each file under HOME, by its path. muster's own state is left out.
func filesInHome(m *installtest.Machine) map[string]string {
	files := map[string]string{}
	m.Check(filepath.WalkDir(m.Home, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == m.Store.Root:
			return fs.SkipDir
		case !entry.IsDir():
			files[path] = m.Read(path)
		}
		return nil
	}))
	return files
}

// fillInstallsFiles writes the user's content into each file that installing the targets would edit.
func fillInstallsFiles(m *installtest.Machine, targets []string, contents usersFiles) {
	for _, target := range targets {
		plan, err := m.Setup.PlanInstall(target)
		m.Check(err)
		if len(plan.Edits) == 0 {
			m.T.Fatalf("install %s would change no file", target)
		}
		for _, edit := range plan.Edits {
			// A folder that is named for muster holds no file of the user's.
			if content, ok := contents[filepath.Ext(edit.Path)]; ok && !strings.Contains(edit.Path, "/muster-") {
				m.Write(edit.Path, content)
			}
		}
	}
}

func TestInstallingTwiceChangesNothingAndUninstallingRestoresTheBytes(t *testing.T) {
	for _, p := range all.Providers() {
		targets := installTargets(p)
		if len(targets) == 0 {
			continue
		}
		for name, contents := range startingFiles() {
			t.Run(string(p.Name)+"/"+name, func(t *testing.T) {
				m := machineWithOnly(t, p)
				fillInstallsFiles(m, targets, contents)
				original := filesInHome(m)

				m.Install(targets...)
				installed := filesInHome(m)
				if maps.Equal(installed, original) {
					t.Fatal("install changed nothing")
				}
				m.Install(targets...)
				if again := filesInHome(m); !maps.Equal(again, installed) {
					t.Errorf("a second install left\n%q\nwant\n%q", again, installed)
				}
				m.Uninstall(targets...)
				if left := filesInHome(m); !maps.Equal(left, original) {
					t.Errorf("uninstall left\n%q\nwant\n%q", left, original)
				}
			})
		}
	}
}

func TestInspectionSeesAnInstallAndAMovedBinary(t *testing.T) {
	for _, p := range all.Providers() {
		t.Run(string(p.Name), func(t *testing.T) {
			m := machineWithOnly(t, p)
			m.Check(os.Remove(m.Setup.Binary))
			checkInstallRuns(m, p)
			for _, binary := range []string{"/opt/my tools/muster", "/moved/muster"} {
				m.Setup.Binary = binary
				m.Install(installTargets(p)...)
				checkInstallRuns(m, p, binary)
			}
			m.Uninstall(installTargets(p)...)
			checkInstallRuns(m, p)
		})
	}
}

// checkInstallRuns checks that the hooks and the server run just these binaries, and that an install is whole.
func checkInstallRuns(m *installtest.Machine, p *provider.Spec, want ...string) {
	m.T.Helper()
	if installer := p.Installer; installer != nil {
		hooks := installer.InspectHooks(provider.Binary(m.Setup.Binary))
		whole := len(hooks.Missing) == 0 && hooks.Outdated == ""
		if !slices.Equal(slices.Compact(hooks.Binaries), want) || hooks.Fault != nil || (hooks.Installed() && !whole) {
			m.T.Errorf("the hooks should run %q: %+v", want, hooks)
		}
	}
	if registrar := p.Registrar; registrar != nil {
		server := registrar.InspectServer(m.Setup.Providers)
		if !slices.Equal(server.Binaries, want) || server.Fault != nil {
			m.T.Errorf("the server should run %q: %+v", want, server)
		}
	}
}
