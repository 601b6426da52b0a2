package store

import (
	"muster/internal/session"
)

// FiguresPath returns where the board.Figures lie that a thread's status line was last given.
func (s Store) FiguresPath(name session.Provider, thread string) string {
	return s.Path(Figures, Key(string(name)+"/"+thread))
}
