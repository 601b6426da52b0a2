package delegate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/homes"
	"muster/internal/lenient"
)

const (
	claudeKey = "ANTHROPIC_API_KEY"
	// maxClaudeFile is above the largest .claude.json that people report.
	maxClaudeFile = 256 << 20
)

// claudeSettings is the part of Claude's settings that bears on children. It is both read from files and given to --settings.
type claudeSettings struct {
	claudeAccount
	Env             claudeEnv                `json:"env,omitempty"`
	Permissions     claudePermissions        `json:"permissions,omitzero"`
	Sandbox         claudeSandbox            `json:"sandbox,omitzero"`
	DisableAllHooks *bool                    `json:"disableAllHooks,omitempty"`
	Hooks           map[string][]claudeHooks `json:"hooks,omitempty"`
}

// claudeAccount says how to sign in, and to which model.
type claudeAccount struct {
	Model          string `json:"model,omitempty"`
	KeyHelper      string `json:"apiKeyHelper,omitempty"`
	AWSRefresh     string `json:"awsAuthRefresh,omitempty"`
	AWSCredentials string `json:"awsCredentialExport,omitempty"`
	GoogleRefresh  string `json:"gcpAuthRefresh,omitempty"`
}

// claudeEnv may hold numbers and booleans as well as strings.
type claudeEnv map[string]json.RawMessage

func (e claudeEnv) value(name string) string {
	var text string
	if json.Unmarshal(e[name], &text) != nil {
		return string(e[name])
	}
	return text
}

type claudePermissions struct {
	Allow       []string `json:"allow,omitempty"`
	Ask         []string `json:"ask,omitempty"`
	Deny        []string `json:"deny,omitempty"`
	Directories []string `json:"additionalDirectories,omitempty"`
}

type claudeSandbox struct {
	Enabled     bool     `json:"enabled"`
	Required    bool     `json:"failIfUnavailable"`
	AutoAllow   bool     `json:"autoAllowBashIfSandboxed"`
	Unsandboxed bool     `json:"allowUnsandboxedCommands"`
	Excluded    []string `json:"excludedCommands,omitempty"`
	Files       struct {
		Disabled   bool     `json:"disabled,omitempty"`
		AllowWrite []string `json:"allowWrite,omitempty"`
		DenyWrite  []string `json:"denyWrite,omitempty"`
		DenyRead   []string `json:"denyRead,omitempty"`
	} `json:"filesystem,omitzero"`
}

type claudeHooks struct {
	Matcher string       `json:"matcher,omitempty"`
	Hooks   []claudeHook `json:"hooks"`
}

type claudeHook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

func claudeHookOn(matcher, command string) []claudeHooks {
	return []claudeHooks{{Matcher: matcher, Hooks: []claudeHook{{Type: "command", Command: command}}}}
}

func (s claudeSettings) flag() []string {
	text, _ := json.Marshal(s)
	return []string{"--settings", string(text)}
}

// widensSandbox reports whether a sandboxed command could write outside the directory.
// These lists merge across Claude's settings, so --settings cannot take them back.
func (s claudeSettings) widensSandbox() bool {
	return s.Sandbox.Files.Disabled ||
		len(s.Sandbox.Files.AllowWrite)+len(s.Sandbox.Excluded)+len(s.Permissions.Directories) > 0 ||
		slices.ContainsFunc(s.Permissions.Allow, claudeRuleEditsOutside)
}

// claudeRuleEditsOutside reports whether an allow rule names a path that Claude would also open to sandboxed commands.
func claudeRuleEditsOutside(rule string) bool {
	tool, path, _ := strings.Cut(rule, "(")
	if tool != "Edit" && tool != "Write" {
		return false
	}
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, "~") || strings.Contains(path, "..")
}

// claudeFiles holds the settings files that apply in a directory, weakest first. The first is the user's own.
type claudeFiles []claudeSettings

// readClaudeFiles returns as much as it could read, even with an error.
func readClaudeFiles(dir string) (claudeFiles, error) {
	paths := []string{filepath.Join(homes.Of(board.Claude), "settings.json")}
	for _, project := range claudeProjects(dir) {
		paths = append(paths, filepath.Join(project, ".claude", "settings.json"), filepath.Join(project, ".claude", "settings.local.json"))
	}
	var files claudeFiles
	var faults []error
	for _, path := range paths {
		settings, err := readClaudeFile[claudeSettings](path)
		files = append(files, settings)
		faults = append(faults, err)
	}
	return files, errors.Join(faults...)
}

// claudeProjects includes the main checkout, whose local settings a worktree shares.
func claudeProjects(dir string) []string {
	place := git.Find(dir).Place
	projects := slices.Compact([]string{place.Repo, place.Path, dir})
	return slices.DeleteFunc(projects, func(path string) bool { return !filepath.IsAbs(path) })
}

func readClaudeFile[T any](path string) (content T, err error) {
	data, err := disk.ReadFile(path, maxClaudeFile)
	if errors.Is(err, fs.ErrNotExist) {
		return content, nil
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err == nil && len(data) > 0 {
		content, err = lenient.Decode[T](data)
	}
	if err != nil {
		return content, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

// keyDeclined reports whether the user has told Claude not to use the API key that it would find. `claude -p` ignores that answer.
func (files claudeFiles) keyDeclined() bool {
	key := os.Getenv(claudeKey)
	for _, file := range files {
		key = cmp.Or(file.Env.value(claudeKey), key)
	}
	if key == "" {
		return false
	}
	type state struct {
		Answers struct{ Approved, Rejected []string } `json:"customApiKeyResponses"`
	}
	// Claude itself starts afresh from a file that it cannot read.
	saved, _ := readClaudeFile[state](filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), os.Getenv("HOME")), ".claude.json"))
	const remembered = 20
	key = strings.TrimSpace(key)
	tail := key[max(len(key)-remembered, 0):]
	return slices.Contains(saved.Answers.Rejected, tail) && !slices.Contains(saved.Answers.Approved, tail)
}
