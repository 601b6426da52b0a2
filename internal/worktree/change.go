package worktree

import (
	"slices"
	"strings"

	"muster/internal/git"
)

// The modes of git's entries that a merge treats specially.
const (
	modeAbsent     = "000000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// change is a path that differs between two trees. A rename is two changes.
type change struct {
	path, oldMode, newMode string
	oldObject, newObject   string
	// copyOf is the file that has the new content, if git does not.
	copyOf string
}

func (c change) adds() bool    { return c.oldMode == modeAbsent }
func (c change) deletes() bool { return c.newMode == modeAbsent }
func (c change) writes() bool  { return !c.deletes() }

func (c change) isSubmodule() bool { return c.oldMode == modeSubmodule || c.newMode == modeSubmodule }

func (c change) entersGitDir() bool {
	forbidden := func(name string) bool { return name == ".." || strings.EqualFold(name, ".git") }
	return slices.ContainsFunc(strings.Split(c.path, "/"), forbidden)
}

func diff(r git.Runner, from, to string) ([]change, error) {
	return changesOf(r.List("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to))
}

// changesOf reads the raw output of a diff with -z and no renames.
func changesOf(records []string, err error) (changes []change, _ error) {
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		changes = append(changes, change{path: pair[1], oldMode: fields[0], newMode: fields[1], oldObject: fields[2], newObject: fields[3]})
	}
	return changes, err
}

func pathsOf(changes []change) []string {
	return pathsWhere(changes, func(change) bool { return true })
}

func pathsWhere(changes []change, holds func(change) bool) (paths []string) {
	for _, c := range changes {
		if holds(c) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

func setOf(paths []string) map[string]bool {
	set := map[string]bool{}
	for _, path := range paths {
		set[path] = true
	}
	return set
}
