package provider

import (
	"muster/internal/join"
	"muster/internal/store"
)

// FileKeeper is a provider whose own files know more than its hooks tell.
type FileKeeper interface {
	// NewFollower returns a follower of one session, which may cache what it has read in s.
	NewFollower(s store.Store) Follower
}

// Follower reads one session's files. One goroutine owns it.
type Follower interface {
	// Refresh brings the follower up to date with the files, or as far as is quick.
	Refresh(o join.Observed) Following
	// Describe adds to o what the last Refresh found. It does no I/O.
	Describe(o *join.Observed)
}

// Counter is a Follower that has to add up usage, which a caller that wants only states can do without.
type Counter interface {
	// Count follows a Refresh. It counts as far as is quick, and reports whether there is more.
	Count() (behind bool)
}

// Following says when a follower next needs a Refresh, besides the periodic check.
type Following struct {
	// Watch are the paths whose changes should show at once.
	Watch []string
	// Behind means that there is more to read already.
	Behind bool
}

// Discoverable is a provider whose sessions can be found without hooks.
type Discoverable interface {
	NewDiscovery(s store.Store, providers Set) Discovery
}

// Discovery finds the sessions that no hook has reported. One goroutine owns it.
type Discovery interface {
	// Dir is the folder whose changes can mean a new session.
	Dir() string
	// Refresh looks again, and returns the sessions that are not among those known. changed means that Dir has raised an event.
	Refresh(known []join.Observed, changed bool) []join.Observed
	// Forget drops an exited session that has nothing left on the board.
	Forget(id string)
}
