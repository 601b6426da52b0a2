package delegate

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/store"
)

// isolate gives a task a worktree and branch of its own. muster removes one
// only through discard, which is for a task that was never committed.
func (s Service) isolate(t *board.Task) (discard func() error, err error) {
	from := git.Find(t.Dir).Place
	if from.Repo == "" {
		return nil, fmt.Errorf(`isolation "worktree" needs a git repository, and %s is not in one`, t.Dir)
	}
	name := strings.ToLower(rand.Text()[:8])
	t.Worktree = filepath.Join(s.Store.Dir(store.Worktrees), filepath.Base(from.Repo)+"-"+name)
	t.Branch = "muster/" + name
	if err := os.MkdirAll(filepath.Dir(t.Worktree), 0o700); err != nil {
		return nil, err
	}
	if err := git.AddWorktree(from.Path, t.Worktree, t.Branch); err != nil {
		return nil, err
	}
	// The child starts where its parent is, if HEAD has that folder.
	below, _ := filepath.Rel(from.Path, t.Dir)
	t.Dir = t.Worktree
	if info, err := os.Stat(filepath.Join(t.Worktree, below)); err == nil && info.IsDir() && filepath.IsLocal(below) {
		t.Dir = filepath.Join(t.Worktree, below)
	}
	return func() error { return git.RemoveWorktree(from.Path, t.Worktree, t.Branch) }, nil
}
