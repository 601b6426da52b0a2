package gemini

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// projectFolder holds Gemini's settings, in a project as in the user's home.
const projectFolder = ".gemini"

// readPolicy takes away every other tool, and with them plan mode and subagents. The highest priority wins.
const readPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900
denyMessage = "This task's access does not allow that. If it may edit, give a plain absolute path under its directory."

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 901

[[rule]]
toolName = "*"
mcpName = "` + provider.ServerName + `"
decision = "allow"
priority = 901
`

// savePolicy writes the policy for a task with read or edit access, and returns its path.
func savePolicy(ctx context.Context, l provider.ChildTask) (string, error) {
	if err := checkSystemPolicies(filepath.Join(systemFolder(), "policies")); err != nil {
		return "", err
	}
	policy := readPolicy
	if l.Access == session.Edit {
		edits, err := editPolicy(ctx, l.Dir, l.Bounds)
		if err != nil {
			return "", err
		}
		policy += edits
	}
	// In a folder of that name, it is safe even from a child whose directory holds muster's state.
	path := filepath.Join(l.Store.Dir(store.ChildFiles), projectFolder, store.Key(policy)+".toml")
	if strings.Contains(path, ",") {
		return "", fmt.Errorf("its policy's path, %s, would be split at the comma; set XDG_STATE_HOME to a path without one", path)
	}
	return path, l.Store.WriteFile(path, []byte(policy))
}

// systemFolder holds an administrator's settings.
func systemFolder() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/GeminiCli"
	}
	return "/etc/gemini-cli"
}

// checkSystemPolicies returns an error if dir holds a policy, beside which Gemini ignores muster's.
func checkSystemPolicies(dir string) error {
	// A folder that cannot be listed hides its policies from Gemini too.
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".toml") {
			return fmt.Errorf("it ignores --admin-policy while %s exists; use another provider", filepath.Join(dir, file.Name()))
		}
	}
	return nil
}
