// Package gemini is all that muster knows of Gemini CLI.
//
// A session is a process. Its hooks are read in events.go and folded in fold.go.
// They tell of neither Esc, an approval nor an API error: follower.go adds what the
// transcripts say, and panes.go what the pane's title does.
package gemini

import (
	"time"

	"muster/internal/homes"
	"muster/internal/provider"
	"muster/internal/session"
)

// Name is Gemini CLI's command.
const Name session.Provider = "gemini"

// Provider is Gemini CLI.
type Provider struct{}

// Spec returns what muster knows of the agent.
func Spec() *provider.Spec {
	var p Provider
	return &provider.Spec{
		Name:   Name,
		Home:   p.Home(),
		Events: p.Events,
		Fold:   p.Fold,

		Recognizes: p.Recognizes,

		NewFollower:   p.NewFollower,
		NewPaneFinder: p.NewPaneFinder,
		Dialogs:       dialogs(),
		Transcript:    p.Transcript,

		Farewell: true,
		Terminal: p,
		Limits:   limitingFlags(),

		Installer: p,
		Registrar: p,

		Child:        p,
		OutputFormat: p.OutputFormat,
		ResumeArgs:   p.ResumeArgs,
		Lacks:        p.Lacks,
		// These are the folder of settings, hooks, servers, agents and commands, and the file of variables. In a trusted folder,
		// Gemini takes nearly any variable from that file, and one such as BASH_ENV runs code.
		ProjectSettings: []string{projectFolder, ".env"},

		Delegator: p,
		// Gemini drops a call at 600 s.
		LongestWait:     580 * time.Second,
		ParentVariables: parentVariables(),
	}
}

// Home implements Spec.Home.
func (Provider) Home() homes.Home { return homes.InMovableHome("GEMINI_CLI_HOME", ".gemini") }
