// Package opencode is all that muster knows of opencode, in both its lines, 1.x and 2.x.
//
// A session is the pane's process, led by the thread that was prompted last. A
// plugin forwards its events, which are read in events.go and folded in fold.go.
// Under `opencode serve` and `opencode web` a session is a thread, and panes.go finds the terminal that is attached to it.
package opencode

import (
	"slices"
	"time"

	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
)

// Name is opencode's command.
const Name session.Provider = "opencode"

// Provider is opencode.
type Provider struct{}

// Spec returns what muster knows of the agent.
func Spec() *provider.Spec {
	var p Provider
	return &provider.Spec{
		Name:   Name,
		Home:   p.Home(),
		Events: p.Events,
		Fold:   p.Fold,

		Serves:   p.Serves,
		IsDaemon: p.IsDaemon,

		NewPaneFinder: p.NewPaneFinder,
		Report:        p.Report,

		Terminal: p,
		// 1.x ignores --prompt beside --session.
		ResumeDropsPrompt: true,

		Installer: p,
		Registrar: p,
		Holder:    p,

		Relays: func(agent proc.Info) bool { return commandLine(proc.Args(agent.PID)).subcommand() != "run" },

		Child:        p,
		OutputFormat: p.OutputFormat,
		ResumeArgs:   p.ResumeArgs,
		Efforts:      []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"},
		Lacks:        p.Lacks,
		ModelForm:    "PROVIDER/MODEL",
		// These are settings, code and definitions, but not the package files that opencode itself writes beside them.
		ProjectSettings: []string{
			"opencode.json", "opencode.jsonc", ".opencode/tui.json", ".opencode/tui.jsonc",
			".opencode/plugin", ".opencode/plugins", ".opencode/tool", ".opencode/tools",
			".opencode/agent", ".opencode/agents", ".opencode/mode", ".opencode/modes",
			".opencode/command", ".opencode/commands", ".opencode/skill", ".opencode/skills",
		},

		Delegator: p,
		// 1.x drops a call at 60 s.
		LongestWait:     50 * time.Second,
		ParentVariables: []string{"OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID"},
		Listener:        p,
	}
}

// Home implements Spec.Home.
func (Provider) Home() homes.Home { return homes.InConfig("opencode") }

// Serves implements Spec.Serves.
func (Provider) Serves(process proc.Info) bool {
	args := proc.Args(process.PID)
	return slices.Contains(args, "--service") || slices.Contains([]string{"serve", "web"}, commandLine(args).subcommand())
}

// IsDaemon implements Spec.IsDaemon. A child's --standalone runs its tools below `serve --stdio`, which is none.
func (Provider) IsDaemon(process proc.Info) bool {
	args := proc.Args(process.PID)
	return commandLine(args).subcommand() == "serve" && slices.Contains(args, "--service")
}
