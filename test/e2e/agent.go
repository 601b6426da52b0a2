//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An Agent is a pinned agent program, by the name that agents.sh takes.
type Agent string

// The agents. A rig can hold only one line of opencode, as both install the
// same command.
const (
	Claude    Agent = "claude"
	Codex     Agent = "codex"
	Opencode1 Agent = "opencode1"
	Opencode2 Agent = "opencode2"
)

// A driver is what the rig knows about one agent.
type driver struct {
	command string

	// prepare sets up the environment and files that the agent needs offline,
	// and returns the settings that belong in settingsFile.
	prepare      func(*Rig) object
	settingsFile string
	marshal      func(object) (string, error)

	// ready reports whether the TUI takes a prompt, and answers any dialog
	// that stands in the way.
	ready      func(*Pane) bool
	asking     string // shown by a permission prompt
	approveKey string
	quit       string
}

func (r *Rig) driver(agent Agent) driver {
	r.T.Helper()
	switch agent {
	case Claude:
		return claudeDriver()
	case Codex:
		return codexDriver()
	case Gemini:
		return geminiDriver()
	case Pi:
		return piDriver()
	case Opencode1:
		return opencodeDriver(prepareOpencode1)
	case Opencode2:
		return opencodeDriver(prepareOpencode)
	}
	r.T.Fatalf("unknown agent %q", agent)
	return driver{}
}

func (r *Rig) install(agent Agent) {
	r.T.Helper()
	d := r.driver(agent)
	program := filepath.Join(".agents", string(agent), "node_modules", ".bin", d.command)
	if _, err := os.Stat(program); err != nil {
		r.T.Fatalf("run e2e/agents.sh %s: %v", agent, err)
	}
	r.link(d.command, program)
	r.settings[agent] = d.prepare(r)
	r.saveSettings(agent)
}

// A TUI is an agent running interactively in a pane.
type TUI struct {
	*Pane
	driver driver
}

// Start runs an agent in a new window and waits until it takes a prompt.
func (r *Rig) Start(agent Agent, args ...string) *TUI {
	r.T.Helper()
	return r.Window().Start(agent, args...)
}

// Start runs an agent from the pane's shell, as a user would, and waits until
// it takes a prompt.
func (p *Pane) Start(agent Agent, args ...string) *TUI {
	r := p.rig
	r.T.Helper()
	if r.settings[agent] == nil {
		r.T.Fatalf("%s was not passed to New", agent)
	}
	d := r.driver(agent)
	// An earlier agent's title and screen must not pass for this one's.
	p.rig.Tmux("select-pane", "-t", p.ID, "-T", p.Format("#{host}"))
	line := "clear; " + d.command
	for _, arg := range args {
		line += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	p.Type(line)
	p.Keys("Enter")
	r.Until(string(agent)+" starts", func() bool { return !p.atShell() && d.ready(p) })
	return &TUI{p, d}
}

func (p *Pane) atShell() bool { return p.Format("#{pane_current_command}") == "bash" }

// WaitAsking waits until the agent shows a permission prompt.
func (a *TUI) WaitAsking() {
	a.rig.T.Helper()
	a.Wait(a.driver.asking)
}

// Approve waits for a permission prompt and allows the call once.
func (a *TUI) Approve() {
	a.rig.T.Helper()
	a.answer(a.driver.approveKey)
}

// Deny waits for a permission prompt and rejects the call.
func (a *TUI) Deny() {
	a.rig.T.Helper()
	a.answer("Escape")
}

func (a *TUI) answer(key string) {
	a.rig.T.Helper()
	a.WaitAsking()
	// A prompt ignores keys at first, so as not to be answered by accident.
	time.Sleep(keyPause)
	before := a.Screen()
	a.Keys(key)
	// Not the prompt's absence: the next one may take its place at once. So a
	// test that needs the call's effect must wait for that itself.
	a.rig.Until("the permission prompt closes", func() bool { return a.Screen() != before })
}

// Quit leaves an idle agent by its own command and waits for the shell.
func (a *TUI) Quit() {
	a.rig.T.Helper()
	a.Prompt(a.driver.quit)
	a.rig.Until(a.driver.command+" quits", a.atShell)
}
