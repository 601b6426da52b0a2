package answer

import (
	"context"

	"muster/internal/board"
	"muster/internal/socket"
	"muster/internal/store"
)

// Sockets lists those of a session's hooks.
func Sockets(s store.Store, session string) []string { return socket.List(s, session) }

// SocketDir is where they lie.
func SocketDir(s store.Store) string { return socket.Dir(s) }

// Deliver speaks to a hook with none of a Desk's own checks. An empty token stands for the hook's own.
func Deliver(path, token string, a board.Answer) error {
	l, o, err := call(context.Background(), path)
	if err != nil {
		return err
	}
	defer func() { _ = l.Close() }()
	if token == "" {
		token = o.Token
	}
	return deliver(context.Background(), path, verdict{token, a})
}
