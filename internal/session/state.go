// Package session holds what agents report and what that adds up to: Record.Apply folds an Event into a session's Record.
// It also has the words that the rest share: states, levels of access and usage.
package session

import (
	"slices"
	"time"
)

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

// pauseGrace is how long after a limit's reset an agent may take to go on. It has been seen to take a minute and a half.
const pauseGrace = 10 * time.Minute

// Pause is an agent's wait for a usage limit to reset. The zero value is no pause.
type Pause struct {
	// Until is zero if the agent did not say.
	Since, Until time.Time
}

// IsZero reports whether there is no pause.
func (p Pause) IsZero() bool { return p.Since.IsZero() }

// Holds reports whether the agent can still be expected to go on by itself.
func (p Pause) Holds(now time.Time) bool {
	return !p.IsZero() && now.Before(Latest(p.Since, p.Until).Add(pauseGrace))
}

// Preview says until when, in local time. It names the day if the hour alone could mislead.
func (p Pause) Preview() string {
	const mostOfADay = 12 * time.Hour
	if p.Until.IsZero() {
		return "Paused by the usage limit"
	}
	layout := "15:04"
	if p.Until.Sub(p.Since) > mostOfADay {
		layout = "Jan 2 15:04"
	}
	return "Paused until " + p.Until.Local().Format(layout) + " by the usage limit"
}
