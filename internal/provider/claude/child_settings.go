package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/lenient"
)

const (
	keyVariable = "ANTHROPIC_API_KEY"
	// maxSavedFile is above the largest .claude.json that people report.
	maxSavedFile = 256 << 20
)

// childSettings is the part of Claude's settings that bears on children. It is both read from files and given to --settings.
type childSettings struct {
	account
	Env             settingsEnv             `json:"env,omitempty"`
	Permissions     permissionRules         `json:"permissions,omitzero"`
	Sandbox         sandbox                 `json:"sandbox,omitzero"`
	DisableAllHooks *bool                   `json:"disableAllHooks,omitempty"`
	Hooks           map[string][]childHooks `json:"hooks,omitempty"`
}

// account says how to sign in, and to which model.
type account struct {
	Model          string `json:"model,omitempty"`
	KeyHelper      string `json:"apiKeyHelper,omitempty"`
	AWSRefresh     string `json:"awsAuthRefresh,omitempty"`
	AWSCredentials string `json:"awsCredentialExport,omitempty"`
	GoogleRefresh  string `json:"gcpAuthRefresh,omitempty"`
}

// settingsEnv may hold numbers and booleans as well as strings.
type settingsEnv map[string]json.RawMessage

func (e settingsEnv) value(name string) string {
	var text string
	if json.Unmarshal(e[name], &text) != nil {
		return string(e[name])
	}
	return text
}

type permissionRules struct {
	Allow       []string `json:"allow,omitempty"`
	Ask         []string `json:"ask,omitempty"`
	Deny        []string `json:"deny,omitempty"`
	Directories []string `json:"additionalDirectories,omitempty"`
}

type sandbox struct {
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

type childHooks struct {
	Matcher string      `json:"matcher,omitempty"`
	Hooks   []childHook `json:"hooks"`
}

type childHook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

func childHookOn(matcher, command string) []childHooks {
	return []childHooks{{Matcher: matcher, Hooks: []childHook{{Type: "command", Command: command}}}}
}

func (s childSettings) flag() []string {
	text, _ := json.Marshal(s)
	return []string{"--settings", string(text)}
}

// widensSandbox reports whether a sandboxed command could write outside the directory.
// These lists merge across Claude's settings, so --settings cannot take them back.
func (s childSettings) widensSandbox() bool {
	return s.Sandbox.Files.Disabled ||
		len(s.Sandbox.Files.AllowWrite)+len(s.Sandbox.Excluded)+len(s.Permissions.Directories) > 0 ||
		slices.ContainsFunc(s.Permissions.Allow, ruleEditsOutside)
}

// ruleEditsOutside reports whether an allow rule names a path that Claude would also open to sandboxed commands.
func ruleEditsOutside(rule string) bool {
	tool, path, _ := strings.Cut(rule, "(")
	if tool != "Edit" && tool != "Write" {
		return false
	}
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, "~") || strings.Contains(path, "..")
}

// settingsFiles holds the settings files that apply in a directory, weakest first. The first is the user's own.
type settingsFiles []childSettings

// readSettingsFiles returns as much as it could read, even with an error.
func readSettingsFiles(dir string) (settingsFiles, error) {
	paths := []string{filepath.Join(Provider{}.Home().Dir(), "settings.json")}
	for _, project := range projectsOf(dir) {
		folder := filepath.Join(project, ".claude")
		paths = append(paths, filepath.Join(folder, "settings.json"), filepath.Join(folder, "settings.local.json"))
	}
	var files settingsFiles
	var faults []error
	for _, path := range paths {
		settings, err := readSavedFile[childSettings](path)
		files = append(files, settings)
		faults = append(faults, err)
	}
	return files, errors.Join(faults...)
}

// managedFile returns the path of one of an administrator's files.
func managedFile(name string) string {
	if runtime.GOOS == "darwin" {
		return filepath.Join("/Library/Application Support/ClaudeCode", name)
	}
	return filepath.Join("/etc/claude-code", name)
}

// managedServers returns the MCP servers that an administrator has chosen, as their tools' names spell them.
// If there is such a list, Claude loads no other.
func managedServers() (names []string, areManaged bool) {
	path := managedFile("managed-mcp.json")
	// Claude loads none from a file that it cannot read.
	list, _ := readSavedFile[struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}](path)
	for _, name := range slices.Sorted(maps.Keys(list.Servers)) {
		names = append(names, regexp.MustCompile(`[^\w-]`).ReplaceAllString(name, "_"))
	}
	return names, disk.Stat(path).Exists()
}

// projectsOf includes the main checkout, whose local settings a worktree shares.
func projectsOf(dir string) []string {
	place := git.Find(dir).Place
	projects := slices.Compact([]string{place.Repo, place.Path, dir})
	return slices.DeleteFunc(projects, func(path string) bool { return !filepath.IsAbs(path) })
}

func readSavedFile[T any](path string) (content T, err error) {
	data, err := disk.ReadFile(path, maxSavedFile)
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
func (files settingsFiles) keyDeclined() bool {
	key := os.Getenv(keyVariable)
	for _, file := range files {
		key = cmp.Or(file.Env.value(keyVariable), key)
	}
	if key == "" {
		return false
	}
	type state struct {
		Answers struct{ Approved, Rejected []string } `json:"customApiKeyResponses"`
	}
	// Claude itself starts afresh from a file that it cannot read.
	saved, _ := readSavedFile[state](Provider{}.statePath())
	// Claude remembers a key by its last characters.
	const remembered = 20
	key = strings.TrimSpace(key)
	tail := key[max(len(key)-remembered, 0):]
	return slices.Contains(saved.Answers.Rejected, tail) && !slices.Contains(saved.Answers.Approved, tail)
}

// confineCommand is the argument that makes muster check a child's edit.
const confineCommand = "confine"

// confine reads a PreToolUse payload, and returns an error unless its file lies under dir.
func confine(dir string, payload io.Reader) error {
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
	below, err := filepath.Rel(disk.Resolve(dir), disk.Resolve(filepath.Clean(path)))
	if err != nil || !filepath.IsLocal(below) {
		return fmt.Errorf("this task may edit only under %s", dir)
	}
	return nil
}
