package worktree

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// checkObstacles refuses changes that git's merge accepts, but that would leave the working tree or overwrite what git does not track.
func (t Target) checkObstacles(v view, changes []change) error {
	files := newListing(t.Top, v.tracked)
	deleted := setOf(pathsWhere(changes, change.deletes))
	var foreign, inTheWay []string
	for _, c := range changes {
		if c.isSubmodule() {
			foreign = append(foreign, c.path)
		}
		for _, dir := range foldersAbove(c.path) {
			if _, isRepository := files.kind(dir + "/.git"); isRepository {
				foreign = append(foreign, dir)
			}
			if kind, exists := files.kind(dir); exists && !kind.IsDir() && !deleted[dir] {
				inTheWay = append(inTheWay, dir)
			}
		}
		if _, exists := files.kind(c.path); exists && c.adds() && !t.goesWith(deleted, c.path) {
			inTheWay = append(inTheWay, c.path)
		}
	}
	return cmp.Or(
		refuse(foreign, Foreign),
		refuse(inTheWay, InTheWay),
		refuse(pathsWhere(changes, func(c change) bool { return v.marked[c.path] }), Hidden),
		// Only the index could show such a deletion.
		refuse(pathsWhere(changes, func(c change) bool { return c.deletes() && v.notOnDisk[c.path] }), OutOfSight))
}

// goesWith reports whether path is a folder that holds no file but the deleted ones.
func (t Target) goesWith(deleted map[string]bool, path string) bool {
	err := filepath.WalkDir(filepath.Join(t.Top, path), func(found string, entry fs.DirEntry, err error) error {
		below, _ := filepath.Rel(t.Top, found)
		if err == nil && !entry.IsDir() && !deleted[below] {
			return fs.ErrExist
		}
		return err
	})
	return err == nil
}

// foldersAbove lists the folders of a relative path, innermost first.
func foldersAbove(path string) (folders []string) {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return folders
}

// checkDrivers refuses a result in which a merge driver has dropped lines that none of some commits has.
// A driver may drop what it likes, since git gives it only files that are committed.
func (v view) checkDrivers(changes []change, commits []string) error {
	drivers := map[string]bool{}
	for _, s := range v.merger.settings {
		if s.IsMergeDriver() {
			drivers[strings.TrimSuffix(strings.TrimPrefix(s.Key, "merge."), ".driver")] = true
		}
	}
	if len(drivers) == 0 {
		return nil
	}
	driverOf, err := v.git.Attribute("merge", pathsOf(changes))
	if err != nil {
		return err
	}
	driven := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !drivers[driverOf[c.path]] })
	// Lines are pooled, since a file may have been renamed.
	safe := map[string]int{}
	for _, c := range driven {
		maps.Copy(safe, v.merger.countLines(c.newObject))
		for _, commit := range commits {
			maps.Copy(safe, v.merger.countLines(commit+":"+c.path))
		}
	}
	return refuse(pathsWhere(driven, func(c change) bool {
		lines := slices.Collect(maps.Keys(v.merger.countLines(c.oldObject)))
		return slices.ContainsFunc(lines, func(line string) bool { return safe[line] == 0 })
	}), Uncommitted)
}
