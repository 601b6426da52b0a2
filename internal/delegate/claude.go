package delegate

import (
	"cmp"
	"errors"
	"slices"

	"muster/internal/board"
	"muster/internal/homes"
	"muster/internal/proc"
	claudeprovider "muster/internal/provider/claude"
)

type claude struct{}

func (claude) supplement(*progress) {}

func (claude) resume(thread string) []string { return []string{"--resume", thread} }

// claudeCaller never trusts CLAUDE_CODE_SESSION_ID for the present thread: in
// an MCP server it is stale after /clear. call is the tool call's id, if known.
func (s Service) claudeCaller(host proc.Info, call string) (Caller, error) {
	c := Caller{provider: board.Claude}
	record := s.record(board.SessionID(board.Claude, host.Process))
	file, _ := homes.ClaudeSession(cmp.Or(record.Home, homes.Of(board.Claude)), host.Process)
	if c.Thread, c.dir, c.access = cmp.Or(record.Thread, file.Thread), cmp.Or(record.Dir, file.Dir), record.Access; c.Thread == "" {
		return c, errors.New("this Claude session has no session file and has fired no hook, so its thread is not known; ask the user to run `muster install claude`")
	}
	if file.Thread != "" && !slices.Contains(record.Threads, file.Thread) {
		// The hooks have missed a change of thread, so their word on access is stale too.
		c.Thread, c.access = file.Thread, ""
	}
	if access, known := claudeprovider.AccessOfCall(record, call); known {
		c.access = access
	}
	return c, nil
}
