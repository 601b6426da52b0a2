package worktree

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/google/renameio/v2"

	"muster/internal/git"
)

// journal is what it takes to undo a merge that stopped half-way.
type journal struct {
	// Staging is a folder at the top of the working tree, for the new files and the old.
	Staging string
	// Head is the commit that was checked out.
	Head  string
	Steps []step
}

type step struct {
	Path          string
	Adds, Deletes bool
	Written       version
}

// storedStep holds its path as bytes, since JSON would mangle a string that is not UTF-8.
type storedStep struct {
	Path          []byte
	Adds, Deletes bool
	Written       version
}

func (s step) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedStep{[]byte(s.Path), s.Adds, s.Deletes, s.Written})
}

func (s *step) UnmarshalJSON(data []byte) error {
	var stored storedStep
	err := json.Unmarshal(data, &stored)
	*s = step{string(stored.Path), stored.Adds, stored.Deletes, stored.Written}
	return err
}

// version tells the file that a step wrote from one that was saved since.
type version struct{ Size, Modified int64 }

func versionOf(info fs.FileInfo) version { return version{info.Size(), info.ModTime().UnixNano()} }

func (j journal) staged(path string) string { return filepath.Join(j.Staging, "new", path) }
func (j journal) backup(i int) string       { return filepath.Join(j.Staging, "old", strconv.Itoa(i)) }

func (t Target) journalPath() string { return filepath.Join(t.Scratch, "journal") }

func (t Target) saveJournal(j journal) error {
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return renameio.WriteFile(t.journalPath(), data, 0o600, renameio.WithTempDir(t.Scratch))
}

func (t Target) discard(root *os.Root, j journal) error {
	if err := root.RemoveAll(j.Staging); err != nil {
		return err
	}
	return os.Remove(t.journalPath())
}

// rollBack undoes the steps of an unfinished merge, if there was one, and returns the paths that it has put back.
// What has been committed since then stays.
func (t Target) rollBack() (restored []string, err error) {
	data, err := os.ReadFile(t.journalPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var j journal
	if err := json.Unmarshal(data, &j); err != nil {
		return nil, fmt.Errorf("%s cannot be read; move it away: %w", t.journalPath(), err)
	}
	root, err := os.OpenRoot(t.Top)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	// Without the old files, the new ones are all that holds the user's edits.
	if _, err := root.Lstat(j.Staging + "/old"); err != nil {
		j.Steps = nil
	}
	// With no HEAD then or now, nothing has been committed.
	since, _ := diff(git.At(t.Top), cmp.Or(j.Head, "HEAD"), "HEAD")
	committed := setOf(pathsOf(since))
	for i, s := range slices.Backward(j.Steps) {
		if committed[s.Path] {
			continue
		}
		undone, err := t.undo(root, j, i)
		if err != nil {
			return restored, fmt.Errorf("an unfinished merge left %q at %s; take what you need, then delete %s: %w",
				s.Path, filepath.Join(t.Top, j.backup(i)), j.Staging, err)
		}
		if undone {
			restored = append(restored, s.Path)
		}
	}
	return restored, t.discard(root, j)
}

// undo leaves a file that was edited after the step. It can be repeated.
func (t Target) undo(root *os.Root, j journal, i int) (undone bool, err error) {
	s := j.Steps[i]
	now, err := root.Lstat(s.Path)
	exists := err == nil
	asWritten := exists && !s.Deletes && versionOf(now) == s.Written
	_, err = root.Lstat(j.backup(i))
	backedUp := err == nil
	switch {
	case backedUp && (asWritten || !exists):
		return true, move(root, j.backup(i), s.Path)
	case backedUp && s.Deletes:
		return false, fs.ErrExist
	case asWritten && s.Adds:
		defer t.removeEmptyAbove(root, s.Path)
		return true, root.Remove(s.Path)
	}
	return false, nil
}
