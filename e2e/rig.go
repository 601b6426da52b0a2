//go:build e2e

// Package e2e tests muster against the real agents, driven by a scripted model.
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

	"muster/e2e/script"
)

// binaryVar names the muster binary under test.
const binaryVar = "MUSTER_BIN"

// A Rig is one test's private machine: a home, a repository, agents, their
// model and a tmux server. Its methods fail the test when something goes wrong.
type Rig struct {
	Home  string        // $HOME
	Repo  string        // the git repository "shop", where commands and panes start
	Bin   string        // the first folder on $PATH
	Model *script.Model // what every agent talks to

	// Terminal is what the user sees and types into: the attached tmux client,
	// with its status line, popups and key bindings.
	Terminal *Pane

	t        testing.TB
	root     string
	env      []string
	settings map[Agent]object
}

// New builds a rig with the given agents installed, and removes it, with every
// process in it, when the test ends.
func New(t testing.TB, agents ...Agent) *Rig {
	t.Helper()
	if !isolated() {
		t.Fatal("agents may only run in the namespaces that TestMain sets up")
	}
	// t.TempDir is too long a prefix for the sockets that go under it.
	root, err := os.MkdirTemp("/tmp", "rig")
	if err != nil {
		t.Fatal(err)
	}
	r := &Rig{
		Home:     filepath.Join(root, "home"),
		Repo:     filepath.Join(root, "home", "shop"),
		Bin:      filepath.Join(root, "bin"),
		Model:    script.Start(),
		t:        t,
		root:     root,
		settings: map[Agent]object{},
	}
	t.Cleanup(r.close)

	// TMPDIR must not contain HOME, or Codex does not set up its helper commands.
	tmp, run := filepath.Join(root, "tmp"), filepath.Join(root, "run")
	for _, dir := range []string{r.Repo, r.Bin, tmp, run} {
		r.check(os.MkdirAll(dir, 0o700))
	}
	r.env = []string{
		"HOME=" + r.Home, "PATH=" + r.Bin + ":/usr/bin:/bin", "SHELL=/bin/bash",
		"LANG=C.UTF-8", "TERM=xterm-256color",
		"TMPDIR=" + tmp, "XDG_RUNTIME_DIR=" + run, "TMUX_TMPDIR=" + run,
	}
	r.linkTool("git")
	r.linkTool("tmux")
	if muster := os.Getenv(binaryVar); muster != "" {
		r.link("muster", muster)
	}
	r.createRepo()
	for _, agent := range agents {
		r.install(agent)
	}
	r.startTmux()
	return r
}

func (r *Rig) close() {
	r.killAll()
	r.Model.Close()
	r.check(os.RemoveAll(r.root))
}

func (r *Rig) createRepo() {
	r.t.Helper()
	r.WriteFile("~/.gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n")
	r.WriteFile("README.md", "# shop\n")
	r.Run("git", "init", "--initial-branch=main")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "--message=Start the shop")
}

// link puts target on the rig's PATH under the given name.
func (r *Rig) link(name, target string) {
	r.t.Helper()
	target, err := filepath.Abs(target)
	r.check(err)
	_, err = os.Stat(target)
	r.check(err)
	r.check(os.Symlink(target, filepath.Join(r.Bin, name)))
}

// linkTool passes on a program from the developer's PATH, wherever it lives.
func (r *Rig) linkTool(name string) {
	r.t.Helper()
	path, err := exec.LookPath(name)
	r.check(err)
	r.link(name, path)
}

func (r *Rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
