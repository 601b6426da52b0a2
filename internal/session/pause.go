package session

import (
	"time"
)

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
