package delegate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/homes"
	"muster/internal/proc"
)

// ConfineCommand is the argument that makes muster check a child's edit.
const ConfineCommand = "confine"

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

// Confine reads a PreToolUse payload, and returns an error unless its file lies under dir.
func Confine(dir string, payload io.Reader) error {
	var call struct {
		Dir   string `json:"cwd"`
		Input struct {
			File     string `json:"file_path"`
			Notebook string `json:"notebook_path"`
		} `json:"tool_input"`
	}
	if err := json.NewDecoder(payload).Decode(&call); err != nil {
		return err
	}
	path := cmp.Or(call.Input.File, call.Input.Notebook)
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		path = filepath.Join(call.Dir, path)
	}
	if below, err := filepath.Rel(disk.Resolve(dir), disk.Resolve(filepath.Clean(path))); err != nil || !filepath.IsLocal(below) {
		return fmt.Errorf("this task may edit only under %s", dir)
	}
	return nil
}

// claudeCaller never trusts CLAUDE_CODE_SESSION_ID for the present thread: in
// an MCP server it is stale after /clear. call is the tool call's id, if known.
func (s Service) claudeCaller(host proc.Info, call string) (Caller, error) {
	c := Caller{provider: board.Claude}
	record := s.record(board.SessionID(board.Claude, host.Process))
	data, _ := disk.ReadFile(detector.ClaudeSessionPath(cmp.Or(record.Home, homes.Of(board.Claude)), host.PID), detector.MaxClaudeSession)
	file, _ := detector.Decode[detector.ClaudeSession](data)
	if !file.Describes(host.Process) {
		file = detector.ClaudeSession{}
	}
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
