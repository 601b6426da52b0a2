package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"muster/internal/git"
)

const (
	setupKey = "muster.setup"
	setupLog = "muster-setup.log"
)

// Unprepared reports whether Prepare has yet to succeed. No agent should start there.
func (w Worktree) Unprepared() bool { return present(filepath.Join(w.GitDir, git.UnpreparedMark)) }

// hasFiles is false for a worktree that has gone, and for one that is still being prepared.
func (w Worktree) hasFiles() bool { return w.Exists() && !git.BeingPrepared(w.GitDir) }

func (w Worktree) placed() git.Placed { return git.PlacedIn(w.Path, w.GitDir) }

// Preparation says how a worktree is to be prepared.
type Preparation struct {
	// Output is given the set-up's as it comes.
	Output io.Writer
	// Env has entries to add to its environment.
	Env []string
	// SkipSetup leaves the set-up out for good.
	SkipSetup bool
}

// Prepare checks the worktree out, copies in what .worktreeinclude names, and runs muster.setup there.
// It does nothing once it has succeeded, and waits while another process is at it. After a failure it can be repeated.
func (w Worktree) Prepare(ctx context.Context, p Preparation) error {
	mark := filepath.Join(w.GitDir, git.UnpreparedMark)
	lock := flock.New(mark, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if !w.Unprepared() {
		return nil
	}
	if err != nil {
		return err
	}
	from, err := os.ReadFile(mark)
	if err != nil {
		return err
	}
	if present(string(from)) {
		w.Source = string(from)
	}
	if err := w.fill(ctx, p); err != nil {
		return err
	}
	return os.Remove(mark)
}

// fill records what it has placed even if the set-up fails.
func (w Worktree) fill(ctx context.Context, p Preparation) error {
	setup, err := scriptOf(w.settings(), setupKey)
	if err != nil {
		return err
	}
	own, err := w.ownChanges()
	if err != nil {
		return err
	}
	copied, err := w.checkOutAndInclude(ctx)
	if err != nil {
		return err
	}
	switch skipped := setup.Command == "" || p.SkipSetup; {
	case skipped && own == nil:
		return w.recordCopies(copied)
	case skipped:
		return w.recordPlaced(own)
	}
	output, failure := setup.run(ctx, w.Path, cmp.Or(p.Output, io.Discard), append(p.Env, "MUSTER_SOURCE="+w.Source)...)
	return errors.Join(failure, os.WriteFile(w.SetupLog(), output, 0o600), w.recordPlaced(own))
}

// SetupLog returns the path of the end of the set-up's latest output.
func (w Worktree) SetupLog() string { return filepath.Join(w.GitDir, setupLog) }

// settings runs git where the user's own settings for the repository are.
func (w Worktree) settings() git.Runner {
	if w.Source == "" {
		return w.repository()
	}
	return git.At(w.Source)
}

// ownChanges returns what a person has changed in a worktree since a preparation that failed. It is nil before the first.
func (w Worktree) ownChanges() (own map[string]bool, err error) {
	if !w.checkedOut() {
		return nil, nil
	}
	visible, ignored, err := w.differences()
	return setOf(slices.DeleteFunc(append(visible, ignored...), git.AllPlacedIn(w.Path, w.GitDir).Has)), err
}

// differences lists what is on disk and not in the index, by whether git ignores it.
func (w Worktree) differences() (visible, ignored []string, err error) {
	r, err := w.files()
	if err != nil {
		return nil, nil, err
	}
	visible, visibleErr := r.List("ls-files", "-z", "--modified", "--others", "--exclude-standard")
	ignored, ignoredErr := r.List("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	return visible, ignored, errors.Join(visibleErr, ignoredErr)
}

// recordPlaced takes all for placed that differs from the checkout, but for what is a person's own.
func (w Worktree) recordPlaced(own map[string]bool) error {
	visible, ignored, err := w.differences()
	if err != nil {
		return err
	}
	isOwn := func(path string) bool { return own[path] }
	return git.RecordPlaced(w.GitDir, slices.DeleteFunc(visible, isOwn), slices.DeleteFunc(ignored, isOwn))
}

// recordCopies is recordPlaced where no set-up ran. It spares git reading the files that it has just written.
// The worktree's own rules may not ignore all that the user's do.
func (w Worktree) recordCopies(copied []string) (err error) {
	var visible []string
	if len(copied) > 0 {
		visible, err = w.plain().List("ls-files", "-z", "--others", "--exclude-standard")
	}
	return errors.Join(err, git.RecordPlaced(w.GitDir, visible, copied))
}

// Missing names the ignored folders and .env files that a worktree made from the checkout at top will lack, and says how
// to bring them. It is "" if there are none, or if the repository says how to prepare a worktree.
func Missing(top string) string {
	r := git.At(top)
	if top == "" || present(filepath.Join(top, includeFile)) {
		return ""
	}
	if setup, err := scriptOf(r, setupKey); err != nil || setup.Command != "" {
		return ""
	}
	// Nothing is said of a checkout that cannot be listed.
	ignored, _ := r.List("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
	ignored = slices.DeleteFunc(ignored, func(path string) bool {
		name := filepath.Base(path)
		isNeededFolder := strings.HasSuffix(path, "/") && name != "__pycache__" && (name[0] != '.' || strings.Contains(name, "env"))
		return !isNeededFolder && !strings.HasPrefix(name, ".env")
	})
	if len(ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("A new worktree lacks what git ignores here: %s. To have files copied, name them in %s; "+
		"to have them built, the user can run `git config %s COMMAND`.", Named(ignored), includeFile, setupKey)
}

// withoutPlaced replaces each of some untracked files and folders by what it holds that preparing did not put there.
func (w Worktree) withoutPlaced(paths []string) (rest []string) {
	placed := git.AllPlacedIn(w.Path, w.GitDir)
	holdsPlaced := map[string]bool{}
	for path := range placed.Paths() {
		for _, dir := range foldersAbove(strings.TrimSuffix(path, "/")) {
			holdsPlaced[dir] = true
		}
	}
	for _, path := range paths {
		_ = filepath.WalkDir(filepath.Join(w.Path, path), func(found string, entry fs.DirEntry, err error) error {
			below, _ := filepath.Rel(w.Path, found)
			isFolder := err == nil && entry.IsDir()
			switch {
			case isFolder && holdsPlaced[below]:
				return nil
			case isFolder && placed.Has(below+"/"), !isFolder && placed.Has(below):
			case isFolder:
				if inside, _ := os.ReadDir(found); len(inside) > 0 {
					rest = append(rest, below+"/")
				}
			default:
				rest = append(rest, below)
			}
			if isFolder {
				return filepath.SkipDir
			}
			return nil
		})
	}
	return rest
}
