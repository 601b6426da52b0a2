// Package gemini is all that muster knows of Gemini CLI.
//
// A session is a process. Its hooks are read in events.go and folded in fold.go.
// They tell of neither Esc, an approval nor an API error: follower.go adds what the
// transcripts say, and panes.go what the pane's title does.
package gemini

import (
	"muster/internal/homes"
	"muster/internal/session"
)

// Name is Gemini CLI's command.
const Name session.Provider = "gemini"

// Provider is Gemini CLI.
type Provider struct{}

// Name implements provider.Provider.
func (Provider) Name() session.Provider { return Name }

// Home implements provider.Provider.
func (Provider) Home() homes.Home { return homes.InMovableHome("GEMINI_CLI_HOME", ".gemini") }
