package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/provider"
	"muster/internal/session"
)

// hooksMarker is printed by a hook, to show that hooks run.
const hooksMarker = "muster-hooks-run"

// accessLimits is how a child is held to its level.
type accessLimits struct {
	flags []string
	// allowed are the tools that need no rule of the user's.
	allowed  []string
	settings childSettings
	env      []string
}

// ResumeArgs implements Spec.ResumeArgs.
func (Provider) ResumeArgs(thread string, _ session.Access) []string {
	return []string{"--resume", thread}
}

// ChildCommand implements provider.Child.
func (Provider) ChildCommand(ctx context.Context, l provider.ChildTask) (provider.Command, error) {
	files, unreadable := readSettingsFiles(l.Dir)
	var limits accessLimits
	switch l.Access {
	case session.Full:
		limits.flags = []string{"--permission-mode", "bypassPermissions"}
	case session.Edit:
		if unreadable != nil {
			return provider.Command{}, l.Unenforceable(unreadable)
		}
		limits = editLimits(ctx, l, files)
	default:
		// dontAsk alone would honour the user's allow rules.
		limits.flags = []string{"--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"}
	}
	if files.keyDeclined() {
		// Unsetting the variable would not do: it may come from a settings file.
		limits.settings.Env = settingsEnv{keyVariable: json.RawMessage(`""`)}
	}
	args := []string{"-p", "--output-format", "stream-json", "--verbose"}
	args = append(args, limits.chooseServers(l)...)
	if l.Effort != "" {
		args = append(args, "--effort", l.Effort)
	}
	if l.Model != "" {
		args = append(args, "--model", l.Model)
	}
	if l.Resume != "" {
		args = append(args, "--resume", l.Resume)
	}
	return provider.Command{Args: slices.Concat(args, limits.flags, limits.settings.flag()), Env: limits.env}, nil
}

// chooseServers gives the child muster's MCP server and, below full access, no other: those can write anywhere.
// It returns the flags that come before the level's own.
func (limits *accessLimits) chooseServers(l provider.ChildTask) []string {
	allowed := append([]string{"mcp__muster"}, limits.allowed...)
	flags := []string{"--allowedTools", strings.Join(allowed, ",")}
	managed, areManaged := managedServers()
	if !areManaged {
		servers := `{"mcpServers":{"muster":{"command":` + provider.Quote(l.Muster) + `,"args":["mcp"]}}}`
		flags = append([]string{"--mcp-config", servers}, flags...)
	}
	if l.Access == session.Full {
		return flags
	}
	limits.flags = append(limits.flags, noOtherServers()...)
	for _, name := range slices.DeleteFunc(managed, func(name string) bool { return name == provider.ServerName }) {
		limits.settings.Permissions.Deny = append(limits.settings.Permissions.Deny, "mcp__"+name)
	}
	// These are the connectors of a claude.ai account, and its browser.
	limits.env = append(limits.env, "ENABLE_CLAUDEAI_MCP_SERVERS=false")
	limits.flags = append(limits.flags, "--no-chrome")
	return flags
}

// noOtherServers returns no flag where an administrator lists the servers, since Claude would then refuse to start.
func noOtherServers() []string {
	if _, areManaged := managedServers(); areManaged {
		return nil
	}
	return []string{"--strict-mcp-config"}
}

// The tools of an edit child. Those that are left out reach past its level: they start agents on the user's account,
// make git worktrees, schedule work, or speak to other sessions.
const (
	fileTools  = "Read,Grep,Glob,Edit,Write"
	shellTools = "Bash,Monitor"
	otherTools = "NotebookEdit,LSP,Agent,Workflow,Skill,ToolSearch,WebFetch,WebSearch,TodoWrite," +
		"TaskCreate,TaskGet,TaskList,TaskUpdate,TaskOutput,TaskStop"
)

// editLimits keeps the user's settings in force wherever a hook can
// confine the edit tools and the sandbox can confine commands.
func editLimits(ctx context.Context, l provider.ChildTask, files settingsFiles) accessLimits {
	limits := accessLimits{flags: []string{"--permission-mode", "acceptEdits"}}
	limits.settings.Permissions.Deny = denyRules(l.Bounds)
	// With no sandbox, a command could write anywhere.
	tools := fileTools
	sandboxed := canSandbox()
	if sandboxed {
		tools += "," + shellTools
		limits.sandbox(l.Bounds)
	}
	widened := sandboxed && slices.ContainsFunc(files, childSettings.widensSandbox)
	if widened || !runsHooks(ctx, l) {
		limits.flags = append(limits.flags, "--restricted", "--tools", tools)
		limits.restrict(files)
		return limits
	}
	limits.flags = append(limits.flags, "--tools", tools+","+otherTools)
	// A bare Edit or Write rule of the user's reaches outside the directory, and the hook stops that.
	check := shellquote.Join(l.Muster, confineCommand, l.Dir) + " || exit 2"
	limits.settings.DisableAllHooks = new(false)
	limits.settings.Hooks = map[string][]childHooks{
		"PreToolUse": childHookOn("Edit|MultiEdit|Write|NotebookEdit", check),
		// Claude makes a subagent's worktree, and its branch, outside the sandbox.
		"WorktreeCreate": childHookOn("", "echo 'this task may make no git worktree' >&2; exit 2"),
	}
	return limits
}

// sandbox confines commands. In a worktree, Claude would otherwise open the whole of the repository's git directory to them.
func (limits *accessLimits) sandbox(b provider.Bounds) {
	box := &limits.settings.Sandbox
	box.Enabled, box.Required, box.AutoAllow = true, true, true
	box.Files.AllowWrite = b.Writable
	box.Files.DenyWrite = b.Mounts()
	limits.env = append(limits.env, b.Env...)
	if managed, err := readSavedFile[childSettings](managedFile("managed-settings.json")); err == nil &&
		len(managed.Sandbox.Excluded) == 0 {
		// Every command is confined, so Claude need not refuse those that it cannot parse, such as a loop.
		limits.allowed = []string{"Bash"}
	}
}

// denyRules keep the edit tools from what is closed.
func denyRules(b provider.Bounds) (rules []string) {
	var patterns []string
	for _, name := range b.Names {
		patterns = append(patterns, "**/"+name)
	}
	special := regexp.MustCompile(`[][*?()\\]`)
	for _, path := range b.Unnamed() {
		patterns = append(patterns, "/"+special.ReplaceAllString(path, `\$0`))
	}
	for _, pattern := range patterns {
		rules = append(rules, "Edit("+pattern+")", "Edit("+pattern+"/**)")
	}
	return rules
}

// restrict gives back what --restricted ignores of the settings files: their limits, and the user's way of signing in.
func (limits *accessLimits) restrict(files settingsFiles) {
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

// Lacks implements Spec.Lacks.
func (Provider) Lacks(access session.Access) (lacks []string) {
	if !canSandbox() {
		lacks = provider.LacksShell(access)
	}
	if managed, areManaged := managedServers(); areManaged && !slices.Contains(managed, provider.ServerName) {
		lacks = append(lacks, "cannot delegate in turn, since an administrator chooses its MCP servers")
	}
	return lacks
}

// canSandbox reports whether the sandbox has the programs that it needs. On macOS it needs none.
func canSandbox() bool {
	_, noBubblewrap := exec.LookPath("bwrap")
	_, noSocat := exec.LookPath("socat")
	return runtime.GOOS == "darwin" || noBubblewrap == nil && noSocat == nil
}

// runsHooks starts Claude with no prompt, so that no model can act before the answer is known.
// Safe mode and managed settings turn hooks off without a word. Any doubt counts as off.
func runsHooks(ctx context.Context, l provider.ChildTask) bool {
	settings := childSettings{
		DisableAllHooks: new(false),
		Hooks:           map[string][]childHooks{"SessionStart": childHookOn("", "echo "+hooksMarker)},
	}
	args := []string{
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--no-session-persistence",
	}
	output, err := l.Ask(ctx, slices.Concat(args, noOtherServers(), settings.flag())...)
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
