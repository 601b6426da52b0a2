// Package setup connects muster to the agents and to tmux by editing their
// configuration, and checks the result. It changes only what it adds.
package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"muster/internal/board"
	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/store"
)

// Setup plans installs for one muster binary.
type Setup struct {
	Providers provider.Set
	// Binary is the path that hooks will run.
	Binary string
	Store  store.Store
}

// Plan is the change to one target.
type Plan struct {
	confedit.Plan
	// Ordered means that each edit relies on those before it.
	Ordered bool
	// Notes are what the user must know or do.
	Notes []string
	// Then, if set, is what remains to do once the files have changed.
	Then func() (notes []string, err error)
}

// Targets lists what can be installed.
func Targets() []string {
	return []string{string(board.Claude), string(board.Codex), string(board.OpenCode), MCP, Tmux}
}

// Found lists the agents on PATH.
func Found() []board.Provider {
	var found []board.Provider
	for _, p := range board.Providers() {
		if _, err := exec.LookPath(string(p)); err == nil {
			found = append(found, p)
		}
	}
	return found
}

// Plan works out how to install target, or to take it out again.
func (s Setup) Plan(target string, install bool) (*Plan, error) {
	if install && strings.Contains(s.Binary, "/go-build") {
		return nil, errors.New("this binary is a temporary one of `go run`; build it with `make` and install that")
	}
	p := &Plan{Plan: confedit.Plan{Store: s.Store}}
	switch target {
	case string(board.Claude):
		return p, s.claude(p, install)
	case string(board.Codex):
		return p, s.codex(p, install)
	case Tmux:
		return p, s.tmux(p, install)
	case MCP:
		return p, s.mcp(p, install)
	case string(board.OpenCode):
		return p, s.opencode(p, install)
	}
	return nil, fmt.Errorf("unknown target %q; choose from %s", target, strings.Join(Targets(), ", "))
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
		if info, err := os.Stat(path); err == nil && os.SameFile(info, selfInfo) {
			return filepath.Abs(path)
		}
	}
	return self, nil
}
