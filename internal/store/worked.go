package store

import (
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
)

// IsPersons reports whether a place is a linked worktree, and not a task's.
func (s Store) IsPersons(p board.Place) bool {
	return p.Linked && !strings.HasPrefix(p.Path, disk.Resolve(s.Dir(Worktrees))+"/")
}

// NoteWorked records that an agent has run in a worktree, unless a later one is known to have.
func (s Store) NoteWorked(w board.Worked) error {
	return Update(s, s.Path(Worked, Key(w.Path)), func(known *board.Worked) {
		if !known.At.After(w.At) {
			*known = w
		}
	})
}

// ForgetWorked is for a worktree that has gone, or holds no work.
func (s Store) ForgetWorked(path string) { _ = Remove(s.Path(Worked, Key(path))) }

// Draft returns the draft with a name, which is empty if there is none.
func (s Store) Draft(name string) board.Draft {
	if d, err := Read[board.Draft](s.Path(Drafts, Key(name))); err == nil {
		return *d
	}
	return board.Draft{}
}

// SaveDraft replaces the draft with a name.
func (s Store) SaveDraft(name string, d board.Draft) error {
	return Write(s, s.Path(Drafts, Key(name)), &d)
}
