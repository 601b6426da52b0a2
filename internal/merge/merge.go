// Package merge brings the changes between two commits into a working tree
// that has changes of its own, and leaves its index, refs and objects alone.
//
// Target.Apply is the entry point. It takes a snapshot of the working tree (snapshot.go),
// has git merge that in a scratch folder (merge.go), checks what the result would
// overwrite (obstacle.go), and moves the files into place under a journal (install.go).
package merge

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/git"
)

// Target is a working tree to merge into.
type Target struct {
	Top string
	// Dir is where the caller works. It stays even if the merge empties it.
	Dir string
	// Scratch is a folder outside Top that lasts from one merge to the next. The caller lets one merge use it at a time.
	Scratch string
	// Allow, if set, is shown the paths that would change, and can refuse them.
	Allow func(paths []string) error
}

// ConflictError means that the merge changed no file, because of those at Paths.
type ConflictError struct {
	Paths []string
	// Reason completes a sentence that starts with the paths.
	Reason string
}

func (e *ConflictError) Error() string { return fmt.Sprintf("%q %s", e.Paths, e.Reason) }

func conflict(paths []string, reason string) error {
	if len(paths) == 0 {
		return nil
	}
	slices.Sort(paths)
	return &ConflictError{Paths: slices.Compact(paths), Reason: reason}
}

// Apply merges what changed from one commit to another, and returns the paths that it wrote or deleted.
// It changes all of them or none. If it is killed half-way, the next call first puts the files back.
func (t Target) Apply(from, to string) ([]string, error) {
	if err := t.rollBack(); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(t.workDir()) }()
	b, err := t.newBench()
	if err != nil {
		return nil, err
	}
	theirs, err := diff(b.ours, from, to)
	if err != nil || len(theirs) == 0 {
		return nil, err
	}
	if err := conflict(pathsWhere(theirs, change.entersGitDir), "would be written into git's own folder"); err != nil {
		return nil, err
	}
	snapshot, err := b.snapshot(theirs)
	if err != nil {
		return nil, err
	}
	merged, err := b.merge(from, snapshot, to)
	if err != nil {
		return nil, err
	}
	changes, err := diff(b.ours, snapshot, merged)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	if err := t.checkObstacles(changes); err != nil {
		return nil, err
	}
	if t.Allow != nil {
		if err := t.Allow(pathsOf(changes)); err != nil {
			return nil, err
		}
	}
	if err := t.install(b, changes); err != nil {
		return nil, errors.Join(err, t.rollBack())
	}
	return pathsOf(changes), nil
}

func (t Target) workDir() string { return filepath.Join(t.Scratch, "work") }

// bench is two views of the repository, which share a throw-away store of objects.
type bench struct {
	// ours has the real working tree and a copy of its index. result has an empty one of each.
	ours, result git.View
}

func (t Target) newBench() (bench, error) {
	gitDir, gitDirErr := git.Path(t.Top, ".")
	realObjects, objectsErr := git.Path(t.Top, "objects")
	realIndex, indexErr := git.Path(t.Top, "index")
	if err := cmp.Or(gitDirErr, objectsErr, indexErr); err != nil {
		return bench{}, err
	}
	work := t.workDir()
	objects := work + "/objects"
	ours := git.NewView(gitDir, t.Top, work+"/ours", objects)
	result, err := git.NewView(gitDir, work+"/tree", work+"/result", objects).WithCommandsAt(t.Top)
	return bench{ours: ours, result: result}, errors.Join(
		err,
		os.RemoveAll(work),
		os.MkdirAll(result.Top(), 0o700),
		os.MkdirAll(objects+"/info", 0o700),
		os.WriteFile(objects+"/info/alternates", []byte(realObjects+"\n"), 0o600),
		copyIndex(realIndex, work+"/ours"))
}

// merge returns the merged tree, which is also left in the result's index.
// merge-tree would need no folder, but only git 2.38 and later have it.
func (b bench) merge(base, ours, theirs string) (string, error) {
	if _, err := b.result.Text("read-tree", ours); err != nil {
		return "", err
	}
	_, failure := b.result.Text("merge-recursive", base, "--", ours, theirs)
	if failure == nil {
		return b.result.Text("write-tree")
	}
	entries, err := b.result.List("ls-files", "-z", "--unmerged")
	if err != nil || len(entries) == 0 {
		return "", errors.Join(failure, err)
	}
	var paths []string
	for _, entry := range entries {
		_, path, _ := strings.Cut(entry, "\t")
		// git names a file that it moved out of a folder's way after the side that it came from.
		paths = append(paths, strings.TrimSuffix(strings.TrimSuffix(path, "~"+ours), "~"+theirs))
	}
	return "", conflict(paths, "conflict with this working tree")
}
