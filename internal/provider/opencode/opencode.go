// Package opencode is all that muster knows of opencode, in both its lines, 1.x and 2.x.
//
// A session is the pane's process, led by the thread that was prompted last. A
// plugin forwards its events, which are read in events.go and folded in fold.go.
// Under `opencode serve` and `opencode web` a session is a thread, and panes.go finds the terminal that is attached to it.
package opencode

import (
	"slices"

	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/session"
)

// Name is opencode's command.
const Name session.Provider = "opencode"

// Provider is opencode.
type Provider struct{}

// Name implements provider.Provider.
func (Provider) Name() session.Provider { return Name }

// Home implements provider.Provider.
func (Provider) Home() homes.Home { return homes.InConfig("opencode") }

// Serves implements provider.Server.
func (Provider) Serves(process proc.Info) bool {
	args := proc.Args(process.PID)
	return slices.Contains(args, "--service") || slices.Contains([]string{"serve", "web"}, commandLine(args).subcommand())
}

// IsDaemon implements provider.Server. A child's --standalone runs its tools below `serve --stdio`, which is none.
func (Provider) IsDaemon(process proc.Info) bool {
	args := proc.Args(process.PID)
	return commandLine(args).subcommand() == "serve" && slices.Contains(args, "--service")
}
