package pi

import (
	"errors"
	"os"
	"time"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
)

const (
	// recordWait allows for the extension's first events, which Pi does not wait for.
	recordWait = 2 * time.Second
	recordPoll = 100 * time.Millisecond
)

// ToolCaller implements provider.Delegator. Pi tells an MCP server nothing of its caller, but has one thread open at a time.
//
// A caller's access is never known: Pi leaves permissions to extensions, and does not say which of them guard a tool.
func (Provider) ToolCaller(s store.Store, _ provider.ToolCall) (provider.Caller, error) {
	return callerAbove(s, os.Getppid())
}

// CommandCaller implements provider.Delegator.
func (Provider) CommandCaller(s store.Store, agent proc.Info) (provider.Caller, error) {
	// A subagent's work belongs to its lead, which only the record is sure to name.
	if caller, known := provider.RecordedCaller(s, Name, agent.Process); known {
		return caller, nil
	}
	for _, variable := range []string{"PI_SUBAGENT_PARENT_SESSION", "PI_SESSION_ID"} {
		if thread := os.Getenv(variable); thread != "" {
			return provider.Caller{Thread: thread}, nil
		}
	}
	return callerAbove(s, agent.PID)
}

// callerAbove returns the nearest session among pid and the processes above it.
func callerAbove(s store.Store, pid int) (provider.Caller, error) {
	for deadline := time.Now().Add(recordWait); time.Now().Before(deadline); time.Sleep(recordPoll) {
		for process := range proc.Lineage(pid) {
			if caller, known := provider.RecordedCaller(s, Name, process.Process); known {
				return caller, nil
			}
		}
	}
	return provider.Caller{}, errors.New("pi says which session is calling only through muster's extension; " +
		"ask the user to run `muster install pi` and type /reload")
}
