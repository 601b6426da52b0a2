// Package session holds what agents report and what that adds up to: Record.Apply folds an Event into a session's Record.
// It also has the words that the rest share: states, levels of access and usage.
package session

import "slices"

// State is what a session, group or agent is doing.
type State string

// The states. Idle and Exited apply to sessions only.
const (
	Blocked State = "blocked"
	Waiting State = "waiting"
	Working State = "working"
	Queued  State = "queued"
	Failed  State = "failed"
	Stopped State = "stopped"
	Done    State = "done"
	Idle    State = "idle"
	Exited  State = "exited"
	Unknown State = "unknown"
)

// NeedsUser reports whether nothing moves until a person answers.
func (s State) NeedsUser() bool { return s == Blocked || s == Waiting }

// Live reports whether the work has yet to end.
func (s State) Live() bool { return s == Working || s == Queued || s.NeedsUser() }

// Provider names a kind of agent by its command.
type Provider string

// Access is what a delegated child may do.
type Access string

// The levels of access.
const (
	Read Access = "read"
	Edit Access = "edit"
	Full Access = "full"
)

// AccessLevels lists the levels from least to most.
func AccessLevels() []Access { return []Access{Read, Edit, Full} }

// Exceeds reports whether a allows more than b. An unknown level is below all.
func (a Access) Exceeds(b Access) bool {
	return slices.Index(AccessLevels(), a) > slices.Index(AccessLevels(), b)
}
