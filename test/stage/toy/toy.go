// Package toy is the least that a provider can be while it has a row, installs and takes a task.
// A test adds it to the list, to show that no other package needs to know of a new agent.
package toy

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"muster/internal/confedit"
	"muster/internal/homes"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// Provider is an agent that runs the program named in ~/.toy/hook, and answers in plain lines.
type Provider struct{}

// Spec returns what muster knows of the agent.
func Spec() *provider.Spec {
	var p Provider
	return &provider.Spec{
		Name:   "toy",
		Home:   p.Home(),
		Events: p.Events,

		Installer: p,

		Child: p,
	}
}

// Home implements Spec.Home.
func (Provider) Home() homes.Home { return homes.InHome("TOY_HOME", ".toy") }

// Events implements Spec.Events.
func (Provider) Events(payload []byte, _ session.Origin) ([]session.Event, error) {
	var hook struct{ Thread, Dir, Prompt string }
	if err := json.Unmarshal(payload, &hook); err != nil {
		return nil, err
	}
	return []session.Event{{Kind: session.Prompted, Thread: hook.Thread, Dir: hook.Dir, Text: text.Line(hook.Prompt)}}, nil
}

func (p Provider) hookFile() string { return filepath.Join(p.Home().Dir(), "hook") }

// InstallHooks implements provider.Installer.
func (p Provider) InstallHooks(plan *provider.InstallPlan) error {
	return plan.EditFile(p.hookFile(), func([]byte) ([]byte, error) { return []byte(plan.Muster + "\n"), nil })
}

// UninstallHooks implements provider.Installer.
func (p Provider) UninstallHooks(plan *provider.InstallPlan) error {
	return plan.EditFile(p.hookFile(), func([]byte) ([]byte, error) { return nil, nil })
}

// InspectHooks implements provider.Installer.
func (p Provider) InspectHooks(provider.Binary) provider.HookStatus {
	content, err := confedit.Read(p.hookFile())
	return provider.HookStatus{Binaries: strings.Fields(string(content)), Fault: err}
}

// ChildCommand implements provider.Child.
func (Provider) ChildCommand(_ context.Context, l provider.ChildTask) (provider.Command, error) {
	if l.Access != session.Read {
		return provider.Command{}, l.Unenforceable(errors.New("a toy only reads"))
	}
	return provider.Command{Args: []string{"--read-only"}}, nil
}

// ReadOutput implements provider.Child.
func (Provider) ReadOutput(p *provider.Output, line []byte) {
	if answer, found := strings.CutPrefix(string(line), "answer: "); found {
		p.Say(strings.TrimSpace(answer))
		p.Ended = true
	}
}
