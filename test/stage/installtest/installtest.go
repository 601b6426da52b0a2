// Package installtest is the throw-away machine on which tests install muster.
// New makes an empty one, and NewFirstRelease one that the first release has set up.
package installtest

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/setup"
	"muster/test/stage"
)

//go:embed testdata/first-release.txtar
var firstRelease string

// Machine is a stage, and the muster that installs on it.
type Machine struct {
	*stage.Stage
	Setup setup.Setup
}

// New has muster in ~/.local/bin, and a stand-in for each agent, all on PATH.
func New(t *testing.T) *Machine {
	m := &Machine{Stage: stage.New(t)}
	bin := m.Home + "/.local/bin"
	m.Setup = setup.Setup{Providers: all.Providers(), Binary: bin + "/muster", Store: m.Store}
	m.WriteProgram(m.Setup.Binary, "#!/bin/sh\n")
	for _, name := range m.Setup.Providers.Names() {
		m.WriteProgram(bin+"/"+string(name), "#!/bin/sh\n")
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return m
}

// NewFirstRelease also returns the files that the first release wrote.
func NewFirstRelease(t *testing.T) (m *Machine, paths []string) {
	m = New(t)
	for _, file := range txtar.Parse([]byte(firstRelease)).Files {
		path := m.Home + "/" + file.Name
		m.Write(path, strings.ReplaceAll(string(file.Data), "$BIN/muster", m.Setup.Binary))
		paths = append(paths, path)
	}
	return m, paths
}

// WriteProgram writes a file that can be run.
func (m *Machine) WriteProgram(path, script string) {
	m.Write(path, script)
	m.Check(os.Chmod(path, 0o700))
}

// Apply makes a plan's edits, unless there is an error already.
func Apply(plan *provider.InstallPlan, err error) error {
	if err != nil {
		return err
	}
	for _, edit := range plan.Edits {
		if err := edit.Apply(); err != nil {
			return err
		}
	}
	return nil
}

// Install installs targets, and fails the test if it cannot.
func (m *Machine) Install(targets ...string) {
	m.T.Helper()
	for _, target := range targets {
		m.Check(Apply(m.Setup.PlanInstall(target)))
	}
}

// Uninstall undoes Install.
func (m *Machine) Uninstall(targets ...string) {
	m.T.Helper()
	for _, target := range targets {
		m.Check(Apply(m.Setup.PlanUninstall(target)))
	}
}

// Holds checks a file's content.
func (m *Machine) Holds(path, want string) {
	m.T.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		m.T.Errorf("%s holds %q, want %q (error: %v)", path, got, want, err)
	}
}

// Lacks checks that there is no such file.
func (m *Machine) Lacks(path string) {
	m.T.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		m.T.Errorf("%s should not exist, and holds %q", path, content)
	}
}

// Findings returns what doctor says at one level, a line for each.
func (m *Machine) Findings(level provider.Level) string {
	var text strings.Builder
	for _, section := range m.Setup.Doctor(m.T.Context()) {
		for _, finding := range section.Findings {
			if finding.Level == level {
				text.WriteString(section.Name + ": " + finding.Text + "\n")
			}
		}
	}
	return text.String()
}

// NothingIsBroken checks that doctor would exit 0.
func (m *Machine) NothingIsBroken() {
	m.T.Helper()
	if broken := m.Findings(provider.Broken); broken != "" {
		m.T.Error(broken)
	}
}

// TrustCodexHooks approves a command in a file as Codex does: in each event's first group, but in the second of secondGroupOf.
func (m *Machine) TrustCodexHooks(file, command, secondGroupOf string) {
	const form = `{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`
	timeouts := map[string]int{
		"session_start": 600, "session_end": 1, "user_prompt_submit": 600, "pre_tool_use": 600, "permission_request": 600,
		"post_tool_use": 600, "subagent_start": 600, "subagent_stop": 600, "stop": 600, "interrupt": 1,
	}
	for event, timeout := range timeouts {
		group := 0
		if event == secondGroupOf {
			group = 1
		}
		hash := sha256.Sum256(fmt.Appendf(nil, form, event, command, timeout))
		approval := fmt.Sprintf("[hooks.state.\"%s:%s:%d:0\"]\ntrusted_hash = \"sha256:%x\"\n", file, event, group, hash)
		m.Append(m.Home+"/.codex/config.toml", approval)
	}
}
