// Package detector recognises the workflows that agents run by themselves. It does no I/O.
//
// The packages below it decode each agent's evidence that a run began, and the files that a run writes.
// A provider reads those files behind Follower, which is all that the indexer knows of a run.
package detector

import (
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/session"
)

const (
	// MaxPhases is the most phases that a group shows.
	MaxPhases = 100
	// MaxAgents is ten times what any agent lets a run have. Later ones are left out.
	MaxAgents = 10_000
	// FileGrace is how long a launch may go without its files. Some are written only with the run's first agent.
	FileGrace = 2 * time.Second
)

// Follower follows one launch of a run, in its agent's format. One goroutine owns it.
type Follower interface {
	// Read brings the run up to date with its files, of which it reads only what is new.
	Read(q Query) Reading
}

// Query is a run as its session has it.
type Query struct {
	Launch session.Launch
	Owner  *session.Record
	// OwnerAlive means that the run's process is still there.
	OwnerAlive bool
	// Check asks for a look at the files that raise no event, and Brief means that nobody asks for usage.
	Check, Brief bool
}

// Abandoned reports whether nothing runs the run any more, whatever its files say.
func (q Query) Abandoned() bool { return !q.OwnerAlive || q.Launch.Over }

// Reading is a run as its files have it.
type Reading struct {
	join.Run
	// Watch are the paths whose changes should show at once. Replaced means that one of them is a new file since the last reading.
	Watch    []string
	Replaced bool
	// Settled means that the run has ended and its files have stopped changing, so that the reading can be cached.
	Settled bool
	// Final means that the run has said itself how it ended. Without that, a later change of its files still counts.
	Final bool
}

// AddPhases adds what the group lacks of a list of phases. A title that the list has twice is two phases.
func AddPhases(group *board.Group, titles ...string) {
	unmatched := make([]string, len(group.Phases))
	for i, phase := range group.Phases {
		unmatched[i] = phase.Title
	}
	for _, title := range titles {
		if i := slices.Index(unmatched, title); i >= 0 {
			unmatched = slices.Delete(unmatched, i, i+1)
		} else if title != "" && len(group.Phases) < MaxPhases {
			group.Phases = append(group.Phases, board.Phase{Index: len(group.Phases), Title: title})
		}
	}
}

// OpenState returns the state of the agents that a run's files never close.
func OpenState(run session.State, ended bool) session.State {
	switch {
	case !ended:
		return session.Working
	case run == session.Unknown:
		return session.Unknown
	}
	return session.Stopped
}
