// Package colour spares each start at a terminal in tmux a call of `tmux info`, which is a fifth of the time to the first frame.
//
// Lip Gloss makes that call while it is initialised, if it sees TMUX, to learn of colours that muster does not use.
// Go initialises this package before it, for as long as this imports only syscall: its path sorts before "os".
package colour

import "syscall"

const shown, hidden = "TMUX", "MUSTER_HIDDEN_TMUX"

func init() { rename(shown, hidden) }

// Restore puts the environment back as it came. It is the first thing that main does.
func Restore() { rename(hidden, shown) }

func rename(from, to string) {
	if value, isSet := syscall.Getenv(from); isSet {
		_ = syscall.Setenv(to, value)
		_ = syscall.Unsetenv(from)
	}
}
