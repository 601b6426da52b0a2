// Package codex is all that muster knows of Codex.
//
// By default one daemon runs every pane's threads, so a session is a thread. Its
// hooks are read in events.go, follower.go adds what its transcripts say, and
// panes.go finds its pane by the titles that the terminal programs set.
// sidechat.go makes a side chat a subagent, and review.go holds back the requests that a model answers.
// answer.go reads and answers requests through the daemon.
package codex

import (
	"slices"
	"time"

	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
)

// Name is Codex's command.
const Name session.Provider = "codex"

// Provider is Codex.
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

		NewFollower:   p.NewFollower,
		NewPaneFinder: p.NewPaneFinder,
		Dialogs:       dialogs(),
		Unprompted:    unprompted,
		Transcript:    p.Transcript,

		Terminal: p,

		Installer:    p,
		Registrar:    p,
		Answerer:     p,
		CheckAnswers: p.CheckAnswers,

		Prompter: p,

		Child:        p,
		OutputFormat: p.OutputFormat,
		ResumeArgs:   p.ResumeArgs,
		Efforts:      []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"},
		// These are the folder of a project's configuration, hooks and rules, and its skills and plugins.
		ProjectSettings: []string{
			".codex", ".agents/skills", ".agents/plugins",
		},

		Delegator: p,
		// Codex drops a call at 300 s.
		LongestWait: 280 * time.Second,
		ParentVariables: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI",
			"CODEX_SANDBOX_NETWORK_DISABLED"},
		Messenger: p,
	}
}

// Home implements Spec.Home.
func (Provider) Home() homes.Home { return homes.InHome("CODEX_HOME", ".codex") }

// Serves implements Spec.Serves.
func (Provider) Serves(process proc.Info) bool {
	return headlessCommand(proc.Args(process.PID)) == "app-server"
}

// IsDaemon implements Spec.IsDaemon.
func (p Provider) IsDaemon(process proc.Info) bool {
	return p.Serves(process) && slices.Contains(proc.Args(process.PID), "--managed-daemon")
}
