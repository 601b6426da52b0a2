package model

import (
	"time"

	tea "charm.land/bubbletea/v2"
)

const (
	// guardLasts is how long keys are ignored after a request appears: they were meant for what was there before.
	guardLasts = 500 * time.Millisecond
	// burstGap is longer than the pause between the repeats of a key that is held down.
	burstGap = 100 * time.Millisecond
)

// guard keeps keys that were not meant for a request from answering it.
type guard struct{ until time.Time }

// guardMsg has the form drawn again when its keys start to work.
type guardMsg struct{}

// raise ignores keys for at least that long.
func (g *guard) raise(now time.Time, lasts time.Duration) tea.Cmd {
	if !now.Add(lasts).After(g.until) {
		return nil
	}
	g.until = now.Add(lasts)
	return tea.Tick(lasts, func(time.Time) tea.Msg { return guardMsg{} })
}

func (g *guard) isUp(now time.Time) bool { return now.Before(g.until) }
