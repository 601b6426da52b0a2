package provider

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
)

// Bounds is what a child with edit access may not change in its directory, and what it may write beside that.
// Paths are absolute, with their links resolved.
type Bounds struct {
	// Names are closed in any folder, whether or not they exist, as NAME or FOLDER/NAME.
	Names []string
	// GitDirs and Settings are the files and folders that those names, or links of those names, now lead to.
	GitDirs, Settings []string

	// A sandbox takes no patterns, and must make a file to mount on for each path that is missing.
	// So it is given Folders: agents' whole folders and files, which exist or lie at the top. Spared is what those hold beside settings.
	Folders, Spared []string
	// Writable is what a sandbox opens outside the directory, and Env points tools at the caches there.
	Writable, Env []string
}

const (
	gitFolder = ".git"
	// mostSurveyed bounds the search of a directory, which could be a whole home.
	mostSurveyed = 200_000
	// mostClosed keeps the paths of each kind within what one argument can hold.
	mostClosed = 150
)

// GitBounds closes only git's own files, for a child in a worktree of muster's: what it changes there is checked when it is applied.
func GitBounds(dir string) Bounds {
	b := Bounds{Names: []string{gitFolder}}
	if place := git.Find(dir).Place; place.Repo != "" {
		b.addGitDir(place.Path)
	}
	return b
}

func (b *Bounds) addGitDir(top string) {
	for _, path := range []string{git.CommonDirOf(git.DirOf(top)), filepath.Join(top, gitFolder)} {
		if path = disk.Resolve(path); !slices.Contains(b.GitDirs, path) && len(b.GitDirs) < mostClosed {
			b.GitDirs = append(b.GitDirs, path)
		}
	}
}

// BoundsIn also closes every agent's project settings at or below dir.
func (s Set) BoundsIn(dir string) Bounds {
	dir = disk.Resolve(dir)
	b := GitBounds(dir)
	settings := s.ProjectSettings()
	b.Names = append(b.Names, settings...)
	var roots []string
	for _, setting := range settings {
		root, _, _ := strings.Cut(setting, "/")
		roots = append(roots, root)
	}
	roots = slices.Compact(roots)
	for _, root := range roots {
		if path := filepath.Join(dir, root); !exists(path) {
			b.Folders = append(b.Folders, path)
		}
	}
	// The nearest come first, should there be too many.
	seen := 0
	for folders := []string{dir}; len(folders) > 0 && seen < mostSurveyed; folders = folders[1:] {
		entries, _ := os.ReadDir(folders[0])
		seen += len(entries)
		for _, entry := range entries {
			path := filepath.Join(folders[0], entry.Name())
			switch name := folded(entry.Name()); {
			case name == gitFolder:
				b.addGitDir(folders[0])
			case slices.Contains(roots, name):
				s.addSettings(&b, path)
			case entry.IsDir() && name != "node_modules":
				// Installed packages bring their authors' settings, which no agent loads.
				folders = append(folders, path)
			}
		}
	}
	return b
}

// addSettings closes an agent's file or folder, and wherever its settings link to.
func (s Set) addSettings(b *Bounds, root string) {
	if len(b.Folders) >= mostClosed {
		return
	}
	place := disk.Resolve(root)
	b.Folders = append(b.Folders, place)
	name := filepath.Base(root)
	entries, err := os.ReadDir(place)
	if err != nil || s.IsProjectSetting(name+"/any") {
		b.Settings = append(b.Settings, place)
	}
	for _, entry := range entries {
		path := disk.Resolve(filepath.Join(place, entry.Name()))
		isLink := entry.Type() == fs.ModeSymlink
		switch isSetting := s.IsProjectSetting(name + "/" + entry.Name()); {
		case !isSetting && !isLink && len(b.Spared) < mostClosed:
			b.Spared = append(b.Spared, path)
		case isSetting && isLink:
			b.Folders = append(b.Folders, path)
			b.Settings = append(b.Settings, path)
		case isSetting && !slices.Contains(b.Settings, place):
			b.Settings = append(b.Settings, path)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Mounts returns what a sandbox is to hold read-only.
func (b Bounds) Mounts() []string { return slices.Concat(b.GitDirs, b.Folders) }

// Unnamed returns the closed paths that no name covers, since a link leads to them or git keeps them elsewhere.
func (b Bounds) Unnamed() []string {
	return slices.DeleteFunc(slices.Concat(b.GitDirs, b.Settings), func(path string) bool {
		return slices.ContainsFunc(b.Names, func(name string) bool { return strings.HasSuffix(path, "/"+name) })
	})
}

// ProjectSettings lists those of every provider.
func (s Set) ProjectSettings() (all []string) {
	for _, p := range s {
		all = append(all, p.ProjectSettings...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// IsProjectSetting reports whether a file, by its path in a project, is or could stand for some agent's settings.
// Letter case is ignored, as some file systems ignore it.
func (s Set) IsProjectSetting(path string) bool {
	path = "/" + folded(path) + "/"
	for _, p := range s {
		for _, setting := range p.ProjectSettings {
			// A file in the place of the settings' folder is a link to another.
			folder, _, _ := strings.Cut(setting, "/")
			if strings.Contains(path, "/"+strings.ToLower(setting)+"/") || strings.HasSuffix(path, "/"+folder+"/") {
				return true
			}
		}
	}
	return false
}

// folded goes by way of upper case, so that letters such as the long s fold as they do in a file system.
func folded(name string) string { return strings.ToLower(strings.ToUpper(name)) }
