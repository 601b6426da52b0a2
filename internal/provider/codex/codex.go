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

	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/session"
)

// Name is Codex's command.
const Name session.Provider = "codex"

// Provider is Codex.
type Provider struct{}

// Name implements provider.Provider.
func (Provider) Name() session.Provider { return Name }

// Home implements provider.Provider.
func (Provider) Home() homes.Home { return homes.InHome("CODEX_HOME", ".codex") }

// Serves implements provider.Server.
func (Provider) Serves(process proc.Info) bool {
	return headlessCommand(proc.Args(process.PID)) == "app-server"
}

// IsDaemon implements provider.Server.
func (p Provider) IsDaemon(process proc.Info) bool {
	return p.Serves(process) && slices.Contains(proc.Args(process.PID), "--managed-daemon")
}
