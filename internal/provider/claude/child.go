package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"runtime"
	"slices"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
	"muster/internal/provider"
)

// hooksMarker is printed by a hook, to show that hooks run.
const hooksMarker = "muster-hooks-run"

// accessLimits is how a child is held to its level.
type accessLimits struct {
	flags    []string
	settings childSettings
	env      []string
}

// ResumeArgs implements provider.Resumer.
func (Provider) ResumeArgs(thread string) []string { return []string{"--resume", thread} }

// ChildCommand implements provider.Child.
func (Provider) ChildCommand(ctx context.Context, l provider.Launch) (provider.Command, error) {
	files, unreadable := readSettingsFiles(l.Dir)
	var limits accessLimits
	switch l.Access {
	case board.Full:
		limits.flags = []string{"--permission-mode", "bypassPermissions"}
	case board.Edit:
		if unreadable != nil {
			return provider.Command{}, l.Unenforceable(unreadable)
		}
		limits = editLimits(ctx, l, files)
	default:
		// dontAsk alone would honour the user's allow rules, and their MCP servers can write.
		limits.flags = []string{"--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config"}
	}
	if files.keyDeclined() {
		// Unsetting the variable would not do: it may come from a settings file.
		limits.settings.Env = settingsEnv{keyVariable: json.RawMessage(`""`)}
	}
	servers := `{"mcpServers":{"muster":{"command":` + provider.Quote(l.Muster) + `,"args":["mcp"]}}}`
	args := []string{"-p", "--output-format", "stream-json", "--verbose", "--mcp-config", servers, "--allowedTools", "mcp__muster"}
	if l.Model != "" {
		args = append(args, "--model", l.Model)
	}
	if l.Resume != "" {
		args = append(args, "--resume", l.Resume)
	}
	return provider.Command{Args: slices.Concat(args, limits.flags, limits.settings.flag()), Env: limits.env}, nil
}

// editLimits keeps the user's settings in force wherever a hook can
// confine the edit tools and the sandbox can confine commands.
func editLimits(ctx context.Context, l provider.Launch, files settingsFiles) accessLimits {
	sandboxed := canSandbox()
	limits := accessLimits{flags: []string{"--permission-mode", "acceptEdits", "--strict-mcp-config"}}
	limits.settings.Sandbox = sandbox{Enabled: sandboxed, Required: sandboxed, AutoAllow: sandboxed}
	widened := sandboxed && slices.ContainsFunc(files, childSettings.widensSandbox)
	if widened || !runsHooks(ctx, l) {
		limits.restrict(files)
		return limits
	}
	// A bare Edit or Write rule of the user's reaches outside the directory, and the hook stops that.
	check := shellquote.Join(l.Muster, confineCommand, l.Dir) + " || exit 2"
	limits.settings.DisableAllHooks = new(false)
	limits.settings.Hooks = map[string][]childHooks{"PreToolUse": childHookOn("Edit|MultiEdit|Write|NotebookEdit", check)}
	if !sandboxed {
		// Any command that the user's rules allow could write anywhere.
		limits.flags = append(limits.flags, "--disallowedTools", "Bash,Monitor,PowerShell")
	}
	return limits
}

// restrict makes Claude ignore the settings files, and gives back their limits and the user's way of signing in.
func (limits *accessLimits) restrict(files settingsFiles) {
	limits.flags = append(limits.flags, "--restricted", "--tools", "Read,Grep,Glob,Edit,Write,Bash")
	rules := &limits.settings.Permissions
	paths := &limits.settings.Sandbox.Files
	for _, file := range files {
		rules.Deny = append(rules.Deny, file.Permissions.Deny...)
		rules.Ask = append(rules.Ask, file.Permissions.Ask...)
		paths.DenyRead = append(paths.DenyRead, file.Sandbox.Files.DenyRead...)
		paths.DenyWrite = append(paths.DenyWrite, file.Sandbox.Files.DenyWrite...)
	}
	user := files[0]
	limits.settings.account = user.account
	// These may be secrets, which arguments would show to other users.
	for _, name := range slices.Sorted(maps.Keys(user.Env)) {
		limits.env = append(limits.env, name+"="+user.Env.value(name))
	}
}

// EditHasShell is true where there is a sandbox to run commands in.
func (Provider) EditHasShell() bool { return canSandbox() }

// canSandbox reports whether the sandbox has the programs that it needs. On macOS it needs none.
func canSandbox() bool {
	_, noBubblewrap := exec.LookPath("bwrap")
	_, noSocat := exec.LookPath("socat")
	return runtime.GOOS == "darwin" || noBubblewrap == nil && noSocat == nil
}

// runsHooks starts Claude with no prompt, so that no model can act before the answer is known.
// Safe mode and managed settings turn hooks off without a word. Any doubt counts as off.
func runsHooks(ctx context.Context, l provider.Launch) bool {
	settings := childSettings{
		DisableAllHooks: new(false),
		Hooks:           map[string][]childHooks{"SessionStart": childHookOn("", "echo "+hooksMarker)},
	}
	args := []string{
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--no-session-persistence", "--strict-mcp-config",
	}
	output, err := l.Ask(ctx, append(args, settings.flag()...)...)
	if err != nil {
		return false
	}
	for line := range bytes.Lines(output) {
		if hookOutput(line) == hooksMarker {
			return true
		}
	}
	return false
}
