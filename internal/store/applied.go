package store

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// Application records how much of a task's worktree has been brought into other working trees.
type Application struct {
	// Commits holds the commit last applied, by the key of the working tree's path.
	Commits map[string]string `json:"commits"`
}

// Applied returns the record for the worktree at a path, which is empty if nothing was applied.
func (s Store) Applied(worktree string) (*Application, error) {
	a, err := Read[Application](s.Path(Applied, Key(worktree)))
	if errors.Is(err, fs.ErrNotExist) || err == nil && a.Commits == nil {
		return &Application{Commits: map[string]string{}}, nil
	}
	return a, err
}

// SaveApplied replaces the record for the worktree at a path.
func (s Store) SaveApplied(worktree string, a *Application) error {
	return Write(s, s.Path(Applied, Key(worktree)), a)
}

// LockRepository takes the lock for applying and cleaning in the repository with a git directory. No sweep removes it.
func (s Store) LockRepository(gitDir string) (unlock func(), err error) {
	return lockFile(filepath.Join(s.Dir(Merges), Key(gitDir)+".lock"), ledgerWait)
}
