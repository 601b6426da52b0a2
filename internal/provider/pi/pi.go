// Package pi is all that muster knows of Pi, and of its add-on pi-subagents.
//
// A session is the pane's process. An extension forwards its events, each with the
// `ctx` that names the thread. They are read in events.go and folded in fold.go.
package pi

import (
	"muster/internal/homes"
	"muster/internal/session"
)

// Name is Pi's command.
const Name session.Provider = "pi"

// Provider is Pi.
type Provider struct{}

// Name implements provider.Provider.
func (Provider) Name() session.Provider { return Name }

// Home implements provider.Provider.
func (Provider) Home() homes.Home { return homes.InHome("PI_CODING_AGENT_DIR", ".pi/agent") }

// ParentVariables implements provider.Exporter.
func (Provider) ParentVariables() []string {
	return []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_MODEL", "PI_SUBAGENT_CHILD", "PI_SUBAGENT_PARENT_SESSION"}
}
