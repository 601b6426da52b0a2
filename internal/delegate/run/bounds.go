package run

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/worktree"
)

// toolCaches returns the variables by which tools find caches that they must write, each with its folder's name.
// Caches of downloads stay the user's, since a child can fetch nothing.
func toolCaches() [][2]string {
	return [][2]string{
		{"GOCACHE", "go-build"}, {"GOLANGCI_LINT_CACHE", "golangci-lint"}, {"STATICCHECK_CACHE", "staticcheck"},
		{"npm_config_cache", "npm"}, {"UV_CACHE_DIR", "uv"}, {"CCACHE_DIR", "ccache"},
	}
}

// boundsOf returns the bounds of a task with edit access. Those of any other are empty.
func (r Runner) boundsOf(t *ledger.Task) (provider.Bounds, error) {
	if t.Access != session.Edit {
		return provider.Bounds{}, nil
	}
	var b provider.Bounds
	if r.WorktreeWrittenBy(t) != "" {
		b = provider.GitBounds(t.Dir)
	} else {
		b = r.Providers.BoundsIn(t.Dir)
	}
	caches := disk.Resolve(r.Store.Dir(store.ToolCaches))
	for _, cache := range toolCaches() {
		b.Env = append(b.Env, cache[0]+"="+filepath.Join(caches, cache[1]))
	}
	if len(b.GitDirs) > 0 && disk.Stat(b.GitDirs[0]+"/lfs").Exists() {
		b.Env = append(b.Env, git.ScratchLFS(filepath.Join(caches, "lfs"))...)
	}
	b.Writable = append([]string{caches}, writableFolders(t)...)
	for _, folder := range b.Writable {
		// A sandbox passes over one that is missing.
		if _, err := os.Stat(folder); err != nil {
			if err := os.MkdirAll(folder, 0o700); err != nil {
				return b, err
			}
		}
	}
	return b, nil
}

// writableFolders returns those of muster.writable. A relative one is from the top of the user's checkout.
func writableFolders(t *ledger.Task) (folders []string) {
	source := t.Dir
	if CheckDir(t.Parent.Dir) == nil && RepositoryOf(t.Parent.Dir) == RepositoryOf(t.Dir) {
		source = t.Parent.Dir
	}
	// git fails if there is no such setting.
	paths, _ := git.At(source).List("config", "-z", "--type=path", "--get-all", "muster.writable")
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(git.Find(source).Place.Path, path)
		}
		folders = append(folders, disk.Resolve(path))
	}
	return folders
}

// settingsSums holds a sum of each file of agents' settings, by its path.
type settingsSums map[string][sha256.Size]byte

// sumSettings reads the settings that some bounds close. It leaves out agents' homes, which they write as they run,
// and empty files, which a sandbox makes.
func (r Runner) sumSettings(b provider.Bounds) settingsSums {
	const largest = 1 << 20
	var homes []string
	for _, p := range r.Providers {
		homes = append(homes, disk.Resolve(p.Home.Dir()))
	}
	sums := settingsSums{}
	for _, setting := range b.Settings {
		_ = filepath.WalkDir(setting, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && (slices.Contains(homes, path) || entry.Name() == "node_modules" || entry.Name() == "site-packages"):
				return filepath.SkipDir
			default:
				if data, _ := disk.ReadFile(path, largest); len(data) > 0 {
					sums[path] = sha256.Sum256(data)
				}
			}
			return nil
		})
	}
	return sums
}

// watchSettings covers what no sandbox can refuse, such as settings in a folder that the child has made.
// Once the task's processes have gone, the function that it returns names the files that changed, or returns "".
func (r Runner) watchSettings(t *ledger.Task, b provider.Bounds) (changed func() string) {
	if len(b.Folders) == 0 || !r.Providers.EditHasShell(t.Provider) {
		return func() string { return "" }
	}
	before := r.sumSettings(b)
	return func() string {
		after := r.sumSettings(r.Providers.BoundsIn(t.Dir))
		var paths []string
		for _, sums := range []settingsSums{before, after} {
			for path := range sums {
				if before[path] != after[path] {
					paths = append(paths, strings.TrimPrefix(path, disk.Resolve(t.Dir)+"/"))
				}
			}
		}
		return worktree.Named(paths)
	}
}

// watchMountPoints returns a function that removes the empty files which a sandbox made to mount on, should that be killed.
// In the place of an agent's folder, one would keep that agent from saving its settings.
func watchMountPoints(b provider.Bounds) (remove func()) {
	missing := slices.DeleteFunc(slices.Clone(b.Folders), func(path string) bool { return disk.Stat(path).Exists() })
	return func() {
		for _, path := range missing {
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
				_ = os.Remove(path) // One that stays is named by git status.
			}
		}
	}
}

// touchedFunc is one of the ways in which a worktree lists the changed paths that matter.
type touchedFunc func(w worktree.Worktree, matters func(path string) bool) ([]string, error)

// CheckSettingsAmong fails if a child has changed agents' settings in the worktree in which t runs. near is as for WorktreeOf.
func (r Runner) CheckSettingsAmong(changed touchedFunc, t *ledger.Task, near ...string) error {
	if HostOf(t) == "" {
		return nil
	}
	if t.Worktree == "" {
		_, host, err := ledger.Find(r.Store, t.Host)
		if err != nil {
			return fmt.Errorf("muster cannot tell whether agents' settings were changed in %s: %w", t.Dir, err)
		}
		t = host
	}
	w, err := WorktreeOf(t, near...)
	if err != nil {
		return err
	}
	touched, err := changed(w, r.Providers.IsProjectSetting)
	if err != nil {
		return fmt.Errorf("muster cannot tell whether agents' settings were changed in %s: %w", t.Worktree, err)
	}
	if named := r.NameSettings(touched); named != "" {
		return fmt.Errorf("a child changed %s in %s, and agents' settings are a person's to change; "+
			"ask the user to look, and either to undo that or to run `muster task apply %s` in their own terminal", named, t.Worktree, t.ID)
	}
	return nil
}

// NameSettings names those of the paths that are agents' settings, or returns "".
func (r Runner) NameSettings(paths []string) string {
	return worktree.Named(slices.DeleteFunc(paths, func(path string) bool { return !r.Providers.IsProjectSetting(path) }))
}

// checkWorktree looks again at a task's worktree as it starts, since other children may have worked there while it was queued.
func (r Runner) checkWorktree(t *ledger.Task) error {
	if t.Worktree != "" && !Within(t.Worktree, t.Dir) {
		return fmt.Errorf("%s now leads out of its worktree, and the task may run nowhere else; start a new task with base %q",
			t.Dir, t.Branch)
	}
	if !t.Guarded {
		return nil
	}
	return r.CheckSettingsAmong(worktree.Worktree.TouchedOnDisk, t)
}

// Within reports whether a folder is top or below it. A link in the folder's place could lead anywhere.
func Within(top, dir string) bool {
	return strings.HasPrefix(disk.Resolve(dir)+"/", disk.Resolve(top)+"/")
}

// WorktreeWrittenBy returns the worktree of muster's that a task may change, or "". A task that was delegated
// from inside one has none in its record.
func (r Runner) WorktreeWrittenBy(t *ledger.Task) string {
	if !t.Access.Exceeds(session.Read) {
		return ""
	}
	all := r.Store.Dir(store.Worktrees)
	below, inside := strings.CutPrefix(disk.Resolve(t.Dir), disk.Resolve(all)+"/")
	if t.Worktree != "" || !inside {
		return t.Worktree
	}
	name, _, _ := strings.Cut(below, "/")
	return filepath.Join(all, name)
}

// HostOf returns the id of the task whose record has the worktree in which t runs, or "".
func HostOf(t *ledger.Task) string {
	if t.Worktree != "" {
		return t.ID
	}
	return t.Host
}
