package store

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"muster/internal/proc"
)

// Application records what of a task's worktree has been brought into other working trees. It only says where to look.
type Application struct {
	// Commits holds the commit last applied, and Before the earlier ones, by the key of the working tree's path.
	Commits map[string]string   `json:"commits"`
	Before  map[string][]string `json:"before,omitempty"`
	// Tops are those paths.
	Tops []string `json:"tops,omitempty"`
	// Conflict is the working tree with which the last apply conflicted, until a follow-up takes that on.
	Conflict string `json:"conflict,omitempty"`
}

// To returns the commits that were applied to a working tree, oldest first.
func (a *Application) To(top string) []string {
	if last := a.Commits[Key(top)]; last != "" {
		return append(slices.Clone(a.Before[Key(top)]), last)
	}
	return nil
}

// Has reports whether a commit is the last that was applied to some working tree.
func (a *Application) Has(commit string) bool {
	return slices.Contains(slices.Collect(maps.Values(a.Commits)), commit)
}

// Set replaces what To returns.
func (a *Application) Set(top string, commits []string) {
	key := Key(top)
	delete(a.Commits, key)
	delete(a.Before, key)
	if last := len(commits) - 1; last >= 0 {
		a.Commits[key] = commits[last]
		a.Before[key] = commits[:last]
	}
	if !slices.Contains(a.Tops, top) {
		a.Tops = append(a.Tops, top)
	}
}

// Applied returns the record for the worktree at a path, which is empty if nothing was applied.
func (s Store) Applied(worktree string) (*Application, error) {
	a, err := Read[Application](s.Path(Applied, Key(worktree)))
	if errors.Is(err, fs.ErrNotExist) {
		a, err = &Application{}, nil
	}
	if err != nil {
		return nil, err
	}
	if a.Commits == nil {
		a.Commits = map[string]string{}
	}
	if a.Before == nil {
		a.Before = map[string][]string{}
	}
	return a, nil
}

// SaveApplied replaces the record for the worktree at a path.
func (s Store) SaveApplied(worktree string, a *Application) error {
	return Write(s, s.Path(Applied, Key(worktree)), a)
}

// LockRepository takes the lock for applying and cleaning in the repository with a git directory. No sweep removes it.
func (s Store) LockRepository(gitDir string) (unlock func(), err error) {
	return LockFile(filepath.Join(s.Dir(Merges), Key(gitDir)+".lock"), LongWait)
}

// NewWorktree is a worktree that is being made, from before git hears of it until its task's record names it.
type NewWorktree struct {
	Path string `json:"path"`
	// From is the checkout for which it is made, and Ledger the key of the one that its task goes into.
	From    string       `json:"from"`
	Ledger  string       `json:"ledger"`
	Maker   proc.Process `json:"maker"`
	Machine proc.Machine `json:"machine"`
}

// NoteNewWorktree records a worktree before it is made.
func (s Store) NoteNewWorktree(n NewWorktree) error {
	return Write(s, s.Path(NewWorktrees, Key(n.Path)), &n)
}

// ForgetNewWorktree ends what NoteNewWorktree began. A record that is left is looked at again once its maker has gone.
func (s Store) ForgetNewWorktree(path string) { _ = Remove(s.Path(NewWorktrees, Key(path))) }
