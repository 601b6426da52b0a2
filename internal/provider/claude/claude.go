// Package claude is all that muster knows of Claude Code, apart from the formats in detector/claude.
//
// A session is a process. Its hooks are read in events.go and folded in fold.go.
// follower.go adds what its session file and transcripts say, and discovery.go
// finds the sessions that have no hooks. run.go follows a workflow run.
package claude

import (
	"os"
	"strconv"
	"strings"
	"time"

	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
)

// Name is Claude Code's command.
const Name session.Provider = "claude"

// Provider is Claude Code.
type Provider struct{}

// Spec returns what muster knows of the agent.
func Spec() *provider.Spec {
	var p Provider
	return &provider.Spec{
		Name:        Name,
		Home:        p.Home(),
		Events:      p.Events,
		Fold:        p.Fold,
		ModelPrefix: "claude-",

		FindHost:   p.FindHost,
		Recognizes: p.Recognizes,

		NewFollower:   p.NewFollower,
		NewDiscovery:  p.NewDiscovery,
		NewPaneFinder: p.NewPaneFinder,
		Dialogs:       dialogs(),
		Runs:          p,
		Conclude:      conclude,
		Transcript:    p.Transcript,
		Todos:         p.Todos,

		Farewell: true,
		Terminal: p,
		Limits:   limitingFlags(),

		Installer:   p,
		Registrar:   p,
		StatusLiner: p,
		Holder:      p,

		Relays: func(proc.Info) bool { return true },

		Child:        p,
		OutputFormat: p.OutputFormat,
		ResumeArgs:   p.ResumeArgs,
		Efforts:      []string{"low", "medium", "high", "xhigh", "max"},
		Lacks:        p.Lacks,
		// These are settings and servers, and the definitions that can carry hooks or allow tools.
		ProjectSettings: []string{
			".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks",
			".claude/agents", ".claude/commands", ".claude/skills", ".claude/workflows",
		},
		HiddenCommands: []provider.HiddenCommand{{Name: confineCommand, Run: confine}},

		Delegator: p,
		// Claude moves a call to the background at 120 s.
		LongestWait: 110 * time.Second,
		ParentVariables: []string{
			"CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID",
			"CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
			"CLAUDE_CODE_CHILD_NOTES_DIR",
		},
		Listener:    p,
		Interrupted: p.Interrupted,
	}
}

// dialogs are those before a session begins. After that, its session file tells of them.
func dialogs() *provider.Dialogs {
	return &provider.Dialogs{Cursor: `^[\s│]*❯ \S|Paste code here`, Input: `\? for shortcuts`, Kinds: []provider.Dialog{
		{Shows: `MCP servers? found`, Asks: "Use this project's MCP servers?"},
		{Shows: `(?i)trust (this|the files in this) folder`, Asks: "Trust this folder?"},
		{Shows: `(?i)login method|Paste code here|API key`, Asks: "Sign in"},
		{Shows: `(?i)enter to (confirm|continue)|text style`, Asks: "A dialog waits in its pane"},
	}}
}

// Home implements Spec.Home.
func (Provider) Home() homes.Home { return homes.InHome("CLAUDE_CONFIG_DIR", ".claude") }

// FindHost takes the nearest process that is no shell, unless it is a wrapper with Claude above it.
// CLAUDE_PID alone will not do: an old Claude started by a new one inherits it.
func (p Provider) FindHost(pid int) (proc.Info, bool) {
	var nearest proc.Info
	for process := range proc.Lineage(pid) {
		if provider.Named(Name, process) || os.Getenv("CLAUDE_PID") == strconv.Itoa(process.PID) {
			return process, true
		}
		if nearest.PID != 0 || !provider.CanHost(process) {
			continue
		}
		nearest = process
		if namedForRuntimeOrVersion(process) {
			break
		}
	}
	return nearest, nearest.PID != 0
}

func namedForRuntimeOrVersion(process proc.Info) bool {
	return process.Name == "node" || process.Name == "bun" || strings.Trim(process.Name, "0123456789.") == ""
}
