package gemini

import (
	"errors"
	"os"
	"strings"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
)

// ToolCaller implements provider.Delegator. A call names no session, but the server has the same parent as the hooks.
func (Provider) ToolCaller(s store.Store, _ provider.ToolCall) (provider.Caller, error) {
	return callerAt(s, os.Getppid())
}

// CommandCaller implements provider.Delegator.
func (Provider) CommandCaller(s store.Store, agent proc.Info) (provider.Caller, error) {
	return callerAt(s, agent.PID)
}

// callerAt leaves the access unknown: no hook tells the approval mode, and a key can change the one on the command line.
func callerAt(s store.Store, pid int) (provider.Caller, error) {
	host, _ := Spec().Host(pid)
	caller, known := provider.RecordedCaller(s, Name, host.Process)
	if !known {
		return provider.Caller{}, errors.New("only muster's hooks say which session of Gemini CLI is calling; " +
			"ask the user to run `muster install gemini`, trust this folder and restart Gemini CLI")
	}
	return caller, nil
}

// parentVariables implements Spec.ParentVariables. The last three would give a child its parent's trust and its editor's folders. It
// includes the keys that muster's entry has turned from unset into empty, which some programs would try to sign in with.
func parentVariables() []string {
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
