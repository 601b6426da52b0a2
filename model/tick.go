package model

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// tickMsg is the tick that was scheduled for that time.
type tickMsg time.Time

// scheduleTick asks for a tick when the frame will next change by itself, unless one is due by then.
func (m *Model) scheduleTick() tea.Cmd {
	if len(m.screen.Rows) == 0 && m.screen.Message == "" {
		return nil
	}
	now := m.screen.Now
	interval := view.RedrawInterval(m.screen.Rows, now)
	if m.followsWork() || m.heights.Held() {
		interval = time.Second
	}
	wait := now.Truncate(interval).Add(interval).Sub(now)
	if m.screen.Message != "" {
		wait = min(wait, m.messageEnds.Sub(now))
	}
	// Adding to now keeps its monotonic reading, which no change of the clock disturbs.
	at := now.Add(wait)
	if !m.nextTick.IsZero() && !m.nextTick.After(at.Add(time.Millisecond)) {
		return nil
	}
	m.nextTick = at
	return tea.Tick(wait, func(time.Time) tea.Msg { return tickMsg(at) })
}
