//go:build e2e

// Package e2e tests muster against the real agents, driven by a scripted model.
// New adds them to a throw-away machine of package stage, and Start runs one in a pane.
// It needs Linux, tmux, git and Node.js:
//
//	e2e/agents.sh claude codex opencode1 opencode2
//	MUSTER_BIN=$PWD/muster go test -tags e2e -count=1 ./e2e
package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"muster/test/e2e/script"
	"muster/test/stage"
)

// binaryVar names the muster binary under test.
const binaryVar = "MUSTER_BIN"

// A Rig is a stage with real agents on it, and the scripted model that they talk to.
type Rig struct {
	*stage.Stage
	Model *script.Model
	// Terminal is what the user sees and types into: the attached tmux client,
	// with its status line, popups and key bindings.
	Terminal *stage.Client

	settings map[Agent]object
}

// New builds a rig with the given agents installed, and removes it, with every
// process in it, when the test ends.
func New(t testing.TB, agents ...Agent) *Rig {
	t.Helper()
	if !isolated() {
		t.Fatal("agents may only run in the namespaces that TestMain sets up")
	}
	r := &Rig{Stage: stage.Apart(t), Model: script.Start(), settings: map[Agent]object{}}
	t.Cleanup(r.Model.Close)
	t.Cleanup(r.killAll)
	r.Patience = 90 * time.Second   // An agent can take 30 s to start on a busy machine.
	r.Poll = 100 * time.Millisecond // Most checks run tmux, and the agents need the processor.
	r.Repo = filepath.Join(r.Home, "shop")

	// TMPDIR must not contain HOME, or Codex does not set up its helper commands.
	for variable, folder := range map[string]string{"TMPDIR": "tmp", "XDG_RUNTIME_DIR": "run"} {
		dir := filepath.Join(r.Root, folder)
		r.Check(os.Mkdir(dir, 0o700))
		r.Env = append(r.Env, variable+"="+dir)
	}
	r.Env = append(r.Env, "PATH="+r.Bin+":/usr/bin:/bin", "SHELL=/bin/bash")
	r.linkTool("git")
	r.linkTool("tmux")
	if muster := os.Getenv(binaryVar); muster != "" {
		r.link("muster", muster)
	}
	r.WriteFile("README.md", "# shop\n")
	r.Repository()
	for _, agent := range agents {
		r.install(agent)
	}
	r.startTmux()
	return r
}

// link puts target on the rig's PATH under the given name.
func (r *Rig) link(name, target string) {
	r.T.Helper()
	target, err := filepath.Abs(target)
	r.Check(err)
	_, err = os.Stat(target)
	r.Check(err)
	r.Check(os.Symlink(target, filepath.Join(r.Bin, name)))
}

// linkTool passes on a program from the developer's PATH, wherever it lives.
func (r *Rig) linkTool(name string) {
	r.T.Helper()
	path, err := exec.LookPath(name)
	r.Check(err)
	r.link(name, path)
}
