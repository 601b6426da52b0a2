package claude

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"muster/internal/ledger"
	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// Recognizes implements Spec.Recognizes, by the session file.
func (p Provider) Recognizes(process proc.Info) bool {
	_, err := readSessionFile(p.Home().Dir(), process.Process)
	return err == nil
}

// CommandCaller implements provider.Delegator.
func (p Provider) CommandCaller(s store.Store, agent proc.Info) (provider.Caller, error) {
	return p.identify(s, agent, provider.SessionRecord(s, session.IDOf(Name, agent.Process)))
}

// ToolCaller implements provider.Delegator.
func (p Provider) ToolCaller(s store.Store, call provider.ToolCall) (provider.Caller, error) {
	type callMeta struct {
		ID string `json:"claudecode/toolUseId"`
	}
	meta, _ := lenient.Decode[callMeta](call.Meta)
	agent, _ := p.FindHost(os.Getppid())
	record := provider.SessionRecord(s, session.IDOf(Name, agent.Process))
	caller, err := p.identify(s, agent, record)
	if err != nil {
		return caller, err
	}
	if access, known := accessOfCall(record, meta.ID); known {
		caller.Access = access
	}
	firstThread := os.Getenv("CLAUDE_CODE_SESSION_ID")
	if firstThread != "" && record.Thread == "" {
		// No hook has seen a /clear, but the environment still names the thread from before it.
		return caller, ledger.Continue(s, firstThread, caller.Thread)
	}
	return caller, nil
}

// identify never trusts CLAUDE_CODE_SESSION_ID for the present thread: in an MCP server it is stale after /clear.
func (p Provider) identify(s store.Store, agent proc.Info, record *session.Record) (provider.Caller, error) {
	file, _ := readSessionFile(cmp.Or(record.Home, p.Home().Dir()), agent.Process)
	caller := provider.Caller{
		Thread: cmp.Or(record.Thread, file.Thread),
		Dir:    cmp.Or(record.Dir, file.Dir),
		Access: record.Access,
	}
	if caller.Thread == "" {
		return caller, errors.New("this Claude session has no session file and has fired no hook, so its thread is not known; " +
			"ask the user to run `muster install claude`")
	}
	if file.Thread != "" && !slices.Contains(record.Threads, file.Thread) {
		// The hooks have missed a change of thread, so their word on access is stale too.
		caller.Thread = file.Thread
		caller.Access = ""
	}
	return caller, p.continueFork(s, agent, caller.Thread)
}
