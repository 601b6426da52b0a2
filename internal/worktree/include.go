package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/text"
)

const (
	// includeFile holds patterns like those of .gitignore. A file is copied if it matches, and git ignores it too.
	includeFile = ".worktreeinclude"
	maxInclude  = 1 << 20
	// copyBatch is how many neighbouring files one goroutine copies, since two in one folder wait for each other.
	copyBatch = 128
)

// checkOutAndInclude does both at once, and returns the paths that it has copied.
func (w Worktree) checkOutAndInclude(ctx context.Context) (copied []string, err error) {
	var steps errgroup.Group
	steps.Go(func() error { return w.checkOut(ctx) })
	steps.Go(func() (err error) {
		if copied, err = w.included(); err != nil {
			return fmt.Errorf("%s: %w", includeFile, err)
		}
		return w.copyFromSource(ctx, copied)
	})
	err = steps.Wait()
	return copied, err
}

// included lists the files of the user's checkout to copy.
func (w Worktree) included() ([]string, error) {
	saved, err := disk.ReadFile(filepath.Join(w.Source, includeFile), maxInclude)
	if w.Source == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	patterns, err := patternsOf(saved)
	if err != nil {
		return nil, err
	}
	list := filepath.Join(w.GitDir, "muster-include")
	if err := os.WriteFile(list, []byte(patterns), 0o600); err != nil {
		return nil, err
	}
	r := git.At(w.Source)
	matching, err := r.Text("ls-files", "-z", "--others", "--ignored", "--exclude-from="+list)
	if err != nil || matching == "" {
		return nil, err
	}
	// A name that starts with a colon would be taken for a kind of pathspec.
	out, err := r.Feed("./"+strings.Join(git.Records(matching), "\x00./"), "check-ignore", "-z", "--stdin", "--no-index")
	const noneIgnored = 1
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() == noneIgnored {
		return nil, nil
	}
	var paths []string
	for _, path := range git.Records(out) {
		paths = append(paths, strings.TrimPrefix(path, "./"))
	}
	if err != nil {
		return nil, err
	}
	return w.withoutTracked(paths)
}

// patternsOf drops the indents that git would take for part of a name.
func patternsOf(saved []byte) (string, error) {
	decoded, err := text.Decode(saved)
	if strings.ContainsRune(decoded, 0) {
		return "", errors.New("it is not text; save it as UTF-8")
	}
	var patterns strings.Builder
	for line := range strings.Lines(decoded) {
		pattern := strings.TrimSpace(line)
		if strings.HasSuffix(pattern, `\`) {
			pattern += " "
		}
		patterns.WriteString(pattern + "\n")
	}
	return patterns.String(), err
}

// withoutTracked drops the paths that the checkout will take, or that lie below one of its files, links or submodules.
// It also drops other worktrees.
func (w Worktree) withoutTracked(paths []string) ([]string, error) {
	files, err := w.plain().List("ls-tree", "-r", "-z", "--name-only", "HEAD")
	tracked := setOf(files)
	folders := map[string]bool{}
	for _, file := range files {
		for _, dir := range foldersAbove(file) {
			folders[dir] = true
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		path, isRepository := strings.CutSuffix(path, "/")
		return tracked[path] || folders[path] || slices.ContainsFunc(foldersAbove(path), func(dir string) bool { return tracked[dir] }) ||
			isRepository && isRegular(filepath.Join(w.Source, path, ".git"))
	}), err
}

// copyFromSource overwrites nothing.
func (w Worktree) copyFromSource(ctx context.Context, paths []string) error {
	copies, ctx := errgroup.WithContext(ctx)
	copies.SetLimit(runtime.NumCPU())
	for batch := range slices.Chunk(paths, copyBatch) {
		copies.Go(func() error {
			for _, path := range batch {
				to := filepath.Join(w.Path, path)
				err := disk.Copy(filepath.Join(w.Source, path), to)
				if errors.Is(err, fs.ErrNotExist) {
					err = errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), disk.Copy(filepath.Join(w.Source, path), to))
				}
				// A build may have just deleted it.
				if err != nil && !errors.Is(err, fs.ErrExist) && present(filepath.Join(w.Source, path)) {
					return fmt.Errorf("copy what %s names: %w", includeFile, err)
				}
			}
			return context.Cause(ctx)
		})
	}
	return copies.Wait()
}
