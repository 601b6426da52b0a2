package store

import (
	"muster/internal/board"
)

type grant struct {
	Access board.Access `json:"access"`
}

// Granted returns the access that a person has allowed any agent to ask for.
func (s Store) Granted() board.Access {
	if g, err := Read[grant](s.Path(Receipts, "access")); err == nil {
		return g.Access
	}
	return board.Read
}

// Grant sets what Granted returns.
func (s Store) Grant(access board.Access) error {
	path := s.Path(Receipts, "access")
	if access.Exceeds(board.Read) {
		return Write(s, path, &grant{access})
	}
	return remove(path)
}
