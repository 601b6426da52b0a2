package store

import (
	"muster/internal/session"
)

type grant struct {
	Access session.Access `json:"access"`
}

// Granted returns the access that a person has allowed any agent to ask for.
func (s Store) Granted() session.Access {
	if g, err := Read[grant](s.Path(Receipts, "access")); err == nil {
		return g.Access
	}
	return session.Read
}

// Grant sets what Granted returns.
func (s Store) Grant(access session.Access) error {
	path := s.Path(Receipts, "access")
	if access.Exceeds(session.Read) {
		return Write(s, path, &grant{access})
	}
	return Remove(path)
}
