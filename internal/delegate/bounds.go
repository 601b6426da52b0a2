package delegate

import (
	"crypto/sha256"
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
func (s Service) boundsOf(t *ledger.Task) (provider.Bounds, error) {
	if t.Access != session.Edit {
		return provider.Bounds{}, nil
	}
	var b provider.Bounds
	if s.worktreeWrittenBy(t) != "" {
		b = provider.GitBounds(t.Dir)
	} else {
		b = s.Providers.BoundsIn(t.Dir)
	}
	caches := disk.Resolve(s.Store.Dir(store.ToolCaches))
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
	if checkDir(t.Parent.Dir) == nil && repositoryOf(t.Parent.Dir) == repositoryOf(t.Dir) {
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
func (s Service) sumSettings(b provider.Bounds) settingsSums {
	const largest = 1 << 20
	var homes []string
	for _, p := range s.Providers {
		homes = append(homes, disk.Resolve(p.Home().Dir()))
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
func (s Service) watchSettings(t *ledger.Task, b provider.Bounds) (changed func() string) {
	if len(b.Folders) == 0 || !s.Providers.EditHasShell(t.Provider) {
		return func() string { return "" }
	}
	before := s.sumSettings(b)
	return func() string {
		after := s.sumSettings(s.Providers.BoundsIn(t.Dir))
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
