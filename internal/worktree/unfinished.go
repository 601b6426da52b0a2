package worktree

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
)

// operation is a command of git's that can stop half-way, as it is typed.
type operation string

const merging operation = "merge"

// operationIn returns what git is in the middle of, in the worktree that r runs in, or "".
func operationIn(r git.Runner, gitDir string) operation {
	has := func(name string) bool { return present(filepath.Join(gitDir, name)) }
	// With a reftable, these are no files.
	hasRef := func(name string) bool { return has(name) || has("reftable") && r.CommitOf(name) != "" }
	switch {
	case has("rebase-apply/applying"):
		return "am"
	case has("rebase-merge"), has("rebase-apply"):
		return "rebase"
	case has("MERGE_HEAD"):
		return merging
	case hasRef("REVERT_HEAD"):
		return "revert"
	case hasRef("CHERRY_PICK_HEAD"), has("sequencer"):
		return "cherry-pick"
	}
	return ""
}

// mergeHeads returns the commits that are being merged into a worktree, and that its HEAD lacks.
func (w Worktree) mergeHeads(head string) []string {
	data, _ := os.ReadFile(filepath.Join(w.GitDir, "MERGE_HEAD"))
	return slices.DeleteFunc(strings.Fields(string(data)), func(commit string) bool { return w.plain().Holds(head, commit) })
}

// unsettled returns the conflicts that nobody has dealt with. A child with no shell cannot tell git, so
// a file counts as settled once it has been written or deleted, and has no markers.
func (w Worktree) unsettled(s snapshot) (paths []string) {
	stoppedAt := disk.Stat(filepath.Join(w.GitDir, "MERGE_HEAD"))
	for _, c := range s.conflicts {
		file := filepath.Join(w.Path, c.path)
		info, err := os.Lstat(file)
		if err != nil {
			continue
		}
		written := stoppedAt.Exists() && info.ModTime().After(stoppedAt.Time())
		now, _ := s.git.Text("rev-parse", s.tree+":"+c.path)
		text, _ := disk.ReadFile(file, git.LargestText)
		if countMarkers(text) > 0 || !written && (now == c.ours.object || now == c.theirs.object) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// markerPattern matches the line that opens or closes a conflict, for git and for Go.
const markerPattern = `^(<{7,}|>{7,}) `

// countMarkers counts the lines that open a conflict, or close one.
func countMarkers(text []byte) (count int) {
	marker := regexp.MustCompile(markerPattern)
	// A quotation in a mail can be as deep as a closing marker, but has no line that parts two sides.
	parted := bytes.Contains(text, []byte("\n======="))
	for line := range bytes.Lines(text) {
		if (line[0] == '<' || line[0] == '>' && parted) && marker.Match(line) {
			count++
		}
	}
	return count
}

// withMarkers returns the files that have gained conflict markers between two commits.
// A file that had them when it was first committed is an example or a test's input, since no conflict makes a new file.
func (w Worktree) withMarkers(start, tip string) (paths []string, err error) {
	r := w.repository().InLittleMemory()
	search := func(args ...string) ([]string, error) {
		return r.List(slices.Insert(args, 1, "-r", "-z", "--name-only", "--no-textconv", "-G"+markerPattern)...)
	}
	// Finding renames takes long, and there is seldom a reason to.
	if found, err := search("diff-tree", "--no-renames", start, tip); len(found) == 0 {
		return nil, err
	}
	suspects, suspectsErr := search("diff-tree", "--find-renames", "--diff-filter=d", start, tip)
	born, bornErr := search("log", "--format=", "--find-renames", "--diff-filter=A", start+".."+tip, "--")
	for _, path := range suspects {
		before, _ := r.Text("cat-file", "blob", start+":"+path)
		after, _ := r.Text("cat-file", "blob", tip+":"+path)
		if !slices.Contains(born, path) && countMarkers([]byte(after)) > countMarkers([]byte(before)) {
			paths = append(paths, path)
		}
	}
	return paths, errors.Join(suspectsErr, bornErr)
}
