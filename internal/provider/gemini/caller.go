package gemini

import (
	"errors"
	"os"
	"strings"
	"time"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// ParentVariables implements provider.Exporter. The last three would give a child its parent's trust and its editor's folders.
// It includes the keys that muster's entry has turned from unset into empty, which some programs would try to sign in with.
func (Provider) ParentVariables() []string {
	var emptied []string
	for name := range strings.FieldsSeq(passedKeys) {
		if value, set := os.LookupEnv(name); set && value == "" {
			emptied = append(emptied, name)
		}
	}
	return append(emptied,
		"GEMINI_CLI", "GEMINI_SESSION_ID", "GEMINI_CLI_NO_RELAUNCH",
		"GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_IDE_WORKSPACE_PATH", "GEMINI_CLI_IDE_SERVER_PORT",
	)
}

// LongestWait implements provider.Parent. Gemini drops a call at 600 s.
func (Provider) LongestWait() time.Duration { return 580 * time.Second }

// ToolCaller implements provider.Parent. A call names no session, but the server has the same parent as the hooks.
func (p Provider) ToolCaller(s store.Store, _ provider.ToolCall) (provider.Caller, error) {
	return p.callerAt(s, os.Getppid())
}

// CommandCaller implements provider.Parent.
func (p Provider) CommandCaller(s store.Store, agent proc.Info) (provider.Caller, error) {
	return p.callerAt(s, agent.PID)
}

// callerAt leaves the access unknown: no hook tells the approval mode, and a key can change the one on the command line.
func (p Provider) callerAt(s store.Store, pid int) (provider.Caller, error) {
	host, _ := provider.Host(p, pid)
	record := provider.SessionRecord(s, session.SessionID(Name, host.Process))
	if record.Thread == "" {
		return provider.Caller{}, errors.New("only muster's hooks say which session of Gemini CLI is calling; " +
			"ask the user to run `muster install gemini`, trust this folder and restart Gemini CLI")
	}
	return provider.Caller{Thread: record.Thread, Dir: record.Dir}, nil
}
