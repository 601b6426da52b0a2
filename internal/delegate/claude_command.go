package delegate

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"runtime"
	"slices"

	"github.com/kballard/go-shellquote"

	"muster/detector"
	"muster/internal/board"
)

// hooksMarker is printed by a hook, to show that hooks run.
const hooksMarker = "muster-hooks-run"

func claudeParentVariables() []string {
	return []string{
		"CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID",
		"CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CHILD_NOTES_DIR",
	}
}

// claudeLimits is how a child is held to its level.
type claudeLimits struct {
	flags    []string
	settings claudeSettings
	env      []string
}

func (claude) command(ctx context.Context, l launch) (args, env []string, err error) {
	files, unreadable := readClaudeFiles(l.Dir)
	var limits claudeLimits
	switch l.Access {
	case board.Full:
		limits.flags = []string{"--permission-mode", "bypassPermissions"}
	case board.Edit:
		if unreadable != nil {
			return nil, nil, l.unenforceable(unreadable)
		}
		limits = claudeEditLimits(ctx, l, files)
	default:
		// dontAsk alone would honour the user's allow rules, and their MCP servers can write.
		limits.flags = []string{"--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config"}
	}
	if files.keyDeclined() {
		// Unsetting the variable would not do: it may come from a settings file.
		limits.settings.Env = claudeEnv{claudeKey: json.RawMessage(`""`)}
	}
	args = []string{
		"-p", "--output-format", "stream-json", "--verbose",
		"--mcp-config", `{"mcpServers":{"muster":{"command":` + quote(l.muster) + `,"args":["mcp"]}}}`, "--allowedTools", "mcp__muster",
	}
	if l.Model != "" {
		args = append(args, "--model", l.Model)
	}
	return slices.Concat(args, limits.flags, limits.settings.flag()), limits.env, nil
}

// claudeEditLimits keeps the user's settings in force wherever a hook can
// confine the edit tools and the sandbox can confine commands.
func claudeEditLimits(ctx context.Context, l launch, files claudeFiles) claudeLimits {
	sandboxed := claudeCanSandbox()
	limits := claudeLimits{flags: []string{"--permission-mode", "acceptEdits", "--strict-mcp-config"}}
	limits.settings.Sandbox = claudeSandbox{Enabled: sandboxed, Required: sandboxed, AutoAllow: sandboxed}
	if sandboxed && slices.ContainsFunc(files, claudeSettings.widensSandbox) || !claudeRunsHooks(ctx, l) {
		limits.restrict(files)
		return limits
	}
	// A bare Edit or Write rule of the user's reaches outside the directory, and the hook stops that.
	confine := shellquote.Join(l.muster, ConfineCommand, l.Dir) + " || exit 2"
	limits.settings.DisableAllHooks = new(false)
	limits.settings.Hooks = map[string][]claudeHooks{"PreToolUse": claudeHookOn("Edit|MultiEdit|Write|NotebookEdit", confine)}
	if !sandboxed {
		// Any command that the user's rules allow could write anywhere.
		limits.flags = append(limits.flags, "--disallowedTools", "Bash,Monitor,PowerShell")
	}
	return limits
}

// restrict makes Claude ignore the settings files, and gives back their limits and the user's way of signing in.
func (c *claudeLimits) restrict(files claudeFiles) {
	c.flags = append(c.flags, "--restricted", "--tools", "Read,Grep,Glob,Edit,Write,Bash")
	rules := &c.settings.Permissions
	paths := &c.settings.Sandbox.Files
	for _, file := range files {
		rules.Deny = append(rules.Deny, file.Permissions.Deny...)
		rules.Ask = append(rules.Ask, file.Permissions.Ask...)
		paths.DenyRead = append(paths.DenyRead, file.Sandbox.Files.DenyRead...)
		paths.DenyWrite = append(paths.DenyWrite, file.Sandbox.Files.DenyWrite...)
	}
	user := files[0]
	c.settings.claudeAccount = user.claudeAccount
	// These may be secrets, which arguments would show to other users.
	for _, name := range slices.Sorted(maps.Keys(user.Env)) {
		c.env = append(c.env, name+"="+user.Env.value(name))
	}
}

// claudeCanSandbox reports whether the sandbox has the programs that it needs. On macOS it needs none.
func claudeCanSandbox() bool {
	_, noBubblewrap := exec.LookPath("bwrap")
	_, noSocat := exec.LookPath("socat")
	return runtime.GOOS == "darwin" || noBubblewrap == nil && noSocat == nil
}

// claudeRunsHooks starts Claude with no prompt, so that no model can act before the answer is known.
// Safe mode and managed settings turn hooks off without a word. Any doubt counts as off.
func claudeRunsHooks(ctx context.Context, l launch) bool {
	settings := claudeSettings{
		DisableAllHooks: new(false),
		Hooks:           map[string][]claudeHooks{"SessionStart": claudeHookOn("", "echo "+hooksMarker)},
	}
	args := []string{
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--no-session-persistence", "--strict-mcp-config",
	}
	output, err := l.ask(ctx, append(args, settings.flag()...)...)
	if err != nil {
		return false
	}
	for line := range bytes.Lines(output) {
		if detector.ClaudeHookOutput(line) == hooksMarker {
			return true
		}
	}
	return false
}
