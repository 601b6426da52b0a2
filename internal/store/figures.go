package store

import "muster/internal/board"

// FiguresPath returns where the board.Figures lie that a thread's status line was last given.
func (s Store) FiguresPath(name board.Provider, thread string) string {
	return s.Path(Figures, Key(string(name)+"/"+thread))
}
