// Package merge brings the changes between two commits into a working tree
// that has changes of its own, and leaves its index, refs and objects alone.
//
// Target.Apply is the entry point. It takes a snapshot of the working tree (snapshot.go),
// has git merge that in a scratch folder (merge.go), checks what the result would
// overwrite (obstacle.go), and moves the files into place under a journal (install.go).
package merge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	theirs, err := b.ours.diff(from, to)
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
	changes, err := b.ours.diff(snapshot, merged)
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
	ours, result view
	realIndex    string
}

func (t Target) newBench() (bench, error) {
	var gitDir, objects, index string
	for answer, question := range map[*string][]string{
		&gitDir: {"--absolute-git-dir"}, &objects: {"--git-path", "objects"}, &index: {"--git-path", "index"},
	} {
		path, err := view{top: t.Top}.line(append([]string{"rev-parse"}, question...)...)
		if err != nil {
			return bench{}, err
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.Top, path)
		}
		*answer = path
	}
	work := t.workDir()
	b := bench{
		ours:      view{top: t.Top, gitDir: gitDir, index: work + "/ours", objects: work + "/objects"},
		result:    view{top: work + "/tree", gitDir: gitDir, index: work + "/result", objects: work + "/objects"},
		realIndex: index,
	}
	var err error
	b.result.settings, err = commandsRunAt(t.Top)
	return b, errors.Join(
		err,
		os.RemoveAll(work),
		os.MkdirAll(b.result.top, 0o700),
		os.MkdirAll(work+"/objects/info", 0o700),
		os.WriteFile(work+"/objects/info/alternates", []byte(objects+"\n"), 0o600))
}

// merge returns the merged tree, which is also left in the result's index.
// merge-tree would need no folder, but only git 2.38 and later have it.
func (b bench) merge(base, ours, theirs string) (string, error) {
	if _, err := b.result.run(nil, "read-tree", ours); err != nil {
		return "", err
	}
	_, failure := b.result.run(nil, "merge-recursive", base, "--", ours, theirs)
	if failure == nil {
		return b.result.line("write-tree")
	}
	entries, err := b.result.list("ls-files", "-z", "--unmerged")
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
