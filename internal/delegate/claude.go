package delegate

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
	"muster/internal/homes"
	"muster/internal/proc"
)

type claude struct{}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (claude) command(t *board.Task, muster string) (args, env []string, err error) {
	args = []string{
		"-p", "--output-format", "stream-json", "--verbose",
		"--mcp-config", `{"mcpServers":{"muster":{"command":` + quote(muster) + `,"args":["mcp"]}}}`, "--allowedTools", "mcp__muster",
	}
	if t.Model != "" {
		args = append(args, "--model", t.Model)
	}
	switch t.Access {
	case board.Full:
		return append(args, "--permission-mode", "bypassPermissions"), nil, nil
	case board.Edit:
		// A bare Edit or Write rule of the user's reaches outside the directory, and the hook stops
		// that. --restricted would too, but it drops their deny rules and their way of signing in.
		confine := quote(shellquote.Join(muster, ConfineCommand, t.Dir) + " || exit 2")
		return append(args, "--permission-mode", "acceptEdits", "--settings", `{"disableAllHooks":false,`+
			`"sandbox":{"enabled":true,"autoAllowBashIfSandboxed":true,"allowUnsandboxedCommands":false},`+
			`"hooks":{"PreToolUse":[{"matcher":"Edit|MultiEdit|Write|NotebookEdit","hooks":[{"type":"command","command":`+confine+`}]}]}}`), nil, nil
	}
	// dontAsk alone would honour the user's allow rules, and their MCP servers can write.
	return append(args, "--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config"), nil, nil
}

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
	if i := slices.IndexFunc(record.Calls, func(c board.Call) bool { return c.ID == call }); i >= 0 {
		c.access = record.Calls[i].Access
	}
	return c, nil
}
