package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/disk"
	"muster/internal/provider"
)

// profileName is the permission profile that muster defines for one run.
const profileName = "muster"

// workspaceSettings is the user's [sandbox_workspace_write], but for the folders that it opens.
type workspaceSettings struct {
	Network    bool `toml:"network_access"`
	NoSlashTmp bool `toml:"exclude_slash_tmp"`
	NoTmpDir   bool `toml:"exclude_tmpdir_env_var"`
}

// editSandbox returns the flags that hold an edit child to its bounds.
//
// Only a permission profile can close a path inside a writable folder. A thread that had one cannot be resumed
// without naming a sandbox, so there is none where the plain sandbox does as well, as in a worktree of muster's.
func editSandbox(l provider.ChildTask) []string {
	roots, _ := json.Marshal(append([]string{}, l.Bounds.Writable...))
	flags := []string{"-c", "sandbox_workspace_write.writable_roots=" + string(roots)}
	for _, entry := range l.Bounds.Env {
		// The user's policy may pass few variables on to commands.
		name, value, _ := strings.Cut(entry, "=")
		flags = append(flags, "-c", "shell_environment_policy.set."+name+"="+confedit.Quote(value))
	}
	user := readModelSettings().Workspace
	closed := exposed(l, user)
	if len(closed) == 0 {
		return append(flags, "-s", "workspace-write")
	}
	// -s would override the profile. This key does not, and holds in a Codex that takes no profile.
	return append(flags, "-c", "sandbox_mode=workspace-write", "-c", "default_permissions="+profileName,
		"-c", "permissions."+profileName+"="+profile(l.Bounds, closed, user))
}

// exposed returns the closed paths that lie in a writable folder, but for the directory's own .git, which Codex closes itself.
func exposed(l provider.ChildTask, user workspaceSettings) []string {
	dir := disk.Resolve(l.Dir)
	writable := append([]string{dir}, l.Bounds.Writable...)
	if !user.NoSlashTmp {
		writable = append(writable, disk.Resolve("/tmp"))
	}
	if !user.NoTmpDir {
		writable = append(writable, disk.Resolve(cmp.Or(os.Getenv("TMPDIR"), dir)))
	}
	return slices.DeleteFunc(l.Bounds.Mounts(), func(path string) bool {
		holds := func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }
		return path == dir+"/.git" || !slices.ContainsFunc(writable, holds)
	})
}

// profile returns a TOML table in which the longest path that matches decides.
func profile(b provider.Bounds, closed []string, user workspaceSettings) string {
	access := map[string]string{}
	for _, path := range b.Writable {
		access[path] = "write"
	}
	for _, path := range b.Spared {
		if slices.ContainsFunc(closed, func(folder string) bool { return strings.HasPrefix(path, folder+"/") }) {
			access[path] = "write"
		}
	}
	for _, path := range closed {
		access[path] = "read"
	}
	if user.NoSlashTmp {
		access[":slash_tmp"] = "read"
	}
	if user.NoTmpDir {
		access[":tmpdir"] = "read"
	}
	var entries []string
	for path, allowed := range access {
		entries = append(entries, confedit.Quote(path)+"="+confedit.Quote(allowed))
	}
	slices.Sort(entries)
	return fmt.Sprintf(`{extends=":workspace",network={enabled=%t},filesystem={%s}}`, user.Network, strings.Join(entries, ","))
}
