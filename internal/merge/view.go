package merge

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/board"
)

// The modes of git's entries that a merge treats specially.
const (
	modeAbsent     = "000000"
	modeExecutable = "100755"
	modeSubmodule  = "160000"
)

// view runs git on a repository with another working tree, index and store of objects. With only top, it is the repository as it is.
type view struct {
	top, gitDir, index, objects string
	// settings holds pairs of a key and its value, which override the repository's.
	settings [][2]string
}

// run gives git the records of input, each ended by NUL.
func (v view) run(input []string, args ...string) (string, error) {
	var line []string
	for _, setting := range []string{
		"core.hooksPath=/dev/null", "core.fsmonitor=", "core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false",
		"core.ignoreStat=false", "core.safecrlf=false", "submodule.recurse=false", "merge.directoryRenames=false",
	} {
		line = append(line, "-c", setting)
	}
	env := slices.DeleteFunc(os.Environ(), namesARepository)
	for i, setting := range v.settings {
		line = append(line, fmt.Sprintf("--config-env=%s=MUSTER_GIT_%d", setting[0], i))
		env = append(env, fmt.Sprintf("MUSTER_GIT_%d=%s", i, setting[1]))
	}
	cmd := exec.Command("git", append(line, args...)...)
	cmd.Dir = v.top
	cmd.Env = env
	if v.gitDir != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+v.gitDir, "GIT_WORK_TREE="+v.top, "GIT_INDEX_FILE="+v.index, "GIT_OBJECT_DIRECTORY="+v.objects)
	}
	var stdin, stderr bytes.Buffer
	for _, record := range input {
		stdin.WriteString(record + "\x00")
	}
	cmd.Stdin = &stdin
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], board.Text(stderr.String()+string(out)), err)
	}
	return string(out), nil
}

// commandsRunAt returns the settings under which a script that git's settings name is never the copy being merged.
// Filters run in the working tree at top. A merge driver cannot be moved there, so a plain merge takes its place.
func commandsRunAt(top string) (settings [][2]string, err error) {
	all, err := view{top: top}.list("config", "--list", "-z")
	// The shell reads the path, after git has read %% as %.
	quoted := "'" + strings.NewReplacer("'", `'\''`, "%", "%%").Replace(top) + "'"
	for _, setting := range all {
		key, command, _ := strings.Cut(setting, "\n")
		section, _, _ := strings.Cut(key, ".")
		switch section + filepath.Ext(key) {
		case "filter.clean", "filter.smudge", "filter.process":
			if command != "" {
				command = "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd " + quoted + " || exit; " + command
			}
			settings = append(settings, [2]string{key, command})
		case "merge.driver":
			settings = append(settings, [2]string{key, "git merge-file %A %O %B || exit 1"})
		}
	}
	return settings, err
}

func namesARepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
}

func (v view) line(args ...string) (string, error) {
	out, err := v.run(nil, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list returns the records that a command with -z prints.
func (v view) list(args ...string) ([]string, error) {
	out, err := v.run(nil, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// change is a path that differs between two trees. A rename is two changes.
type change struct{ path, oldMode, newMode string }

func (c change) adds() bool    { return c.oldMode == modeAbsent }
func (c change) deletes() bool { return c.newMode == modeAbsent }
func (c change) writes() bool  { return !c.deletes() }

func (c change) isSubmodule() bool { return c.oldMode == modeSubmodule || c.newMode == modeSubmodule }

func (c change) entersGitDir() bool {
	forbidden := func(name string) bool { return name == ".." || strings.EqualFold(name, ".git") }
	return slices.ContainsFunc(strings.Split(c.path, "/"), forbidden)
}

func (v view) diff(from, to string) ([]change, error) {
	records, err := v.list("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	var changes []change
	for pair := range slices.Chunk(records, 2) {
		modes := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		changes = append(changes, change{path: pair[1], oldMode: modes[0], newMode: modes[1]})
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
