// Package pi is all that muster knows of Pi, and of its add-on pi-subagents, apart from the formats in detector/pi.
//
// A session is the pane's process. An extension forwards its events, each with the
// `ctx` that names the thread. They are read in events.go and folded in fold.go.
// run.go follows a run of the add-on.
package pi

import (
	"time"

	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
)

// Name is Pi's command.
const Name session.Provider = "pi"

// Provider is Pi.
type Provider struct{}

// Spec returns what muster knows of the agent.
func Spec() *provider.Spec {
	var p Provider
	return &provider.Spec{
		Name:   Name,
		Home:   p.Home(),
		Events: p.Events,
		Fold:   p.Fold,

		NewFollower: p.NewFollower,
		Dialogs: &provider.Dialogs{Cursor: `^\s*→ \S`, Input: `\d%/\d`, Kinds: []provider.Dialog{
			{Shows: `Trust project folder`, Asks: "Trust this folder?"},
		}},
		Runs:       p,
		Transcript: p.Transcript,

		Farewell: true,
		Terminal: p,
		Limits:   limitingFlags(),

		Installer: p,
		Registrar: p,

		Relays: func(proc.Info) bool { return true },

		Child:        p,
		OutputFormat: p.OutputFormat,
		ResumeArgs:   p.ResumeArgs,
		Efforts:      []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"},
		Lacks:        p.Lacks,
		ModelForm:    "PROVIDER/MODEL",
		// pi-subagents finds agents anywhere in .agents. The rest of .pi is where add-ons leave their own files.
		ProjectSettings: []string{
			".pi/settings.json", ".pi/mcp.json", ".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md", ".pi/extensions",
			".pi/skills", ".pi/prompts", ".pi/agents", ".pi/chains", ".pi/npm", ".pi/git", ".agents",
		},

		Delegator: p,
		// Pi drops a call at 60 s.
		LongestWait: 50 * time.Second,
		ParentVariables: []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_MODEL", "PI_SUBAGENT_CHILD",
			"PI_SUBAGENT_PARENT_SESSION"},
		Listener: p,
	}
}

// Home implements Spec.Home.
func (Provider) Home() homes.Home { return homes.InHome("PI_CODING_AGENT_DIR", ".pi/agent") }
