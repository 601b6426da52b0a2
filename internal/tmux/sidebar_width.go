package tmux

import (
	"slices"
	"time"
)

// teamDelay bounds the time from an agent's adding a teammate's pane to its last resize.
const teamDelay = 5 * time.Second

// repair is what the sidebar needs after a change to its window.
type repair int

const (
	leaveAlone repair = iota
	restoreWidth
	returnToEdge
)

// learn works out who changed the window from seen to now. What the user did goes into Width and Layout.
func (s *Sidebar) learn(seen, now cell, at time.Time) repair {
	added := len(now.panes()) - len(seen.panes())
	if added > 0 {
		s.Grown = at
		s.WidthWhenGrown = s.Width
	}
	sameShape := now.sameShape(seen)
	windowResized := now.width != seen.width
	widthChanged := now.widthOf(s.Pane) != seen.widthOf(s.Pane)

	rest := now.without(s.Pane)
	before := seen.without(s.Pane)
	if sameShape && (windowResized || widthChanged && changedColumns(seen, now) == 2) {
		// The other panes only gave way, to the terminal or to the sidebar's border.
		before = rest
	}
	s.Layout = rest.unsqueezed(before, parseLayout(s.Layout)).String()

	fullHeight := now.column(s.Pane) >= 0
	sameColumn := fullHeight && seen.column(s.Pane) == now.column(s.Pane)
	hadFullWidth := seen.widthOf(s.Pane) == s.Width
	teamArrived := at.Sub(s.Grown) < teamDelay && isTeamLayout(now)
	switch {
	case teamArrived && (widthChanged || !fullHeight && !windowResized):
		// A step on the way here may have looked like a drag.
		s.Width = s.WidthWhenGrown
		return returnToEdge
	case fullHeight && (windowResized || widthChanged && added != 0):
		return restoreWidth
	case widthChanged && (windowResized || added < 0) && hadFullWidth:
		return restoreWidth
	case widthChanged && (sameColumn || sameShape && hadFullWidth):
		// The user dragged its border.
		s.Width = now.widthOf(s.Pane)
	}
	return leaveAlone
}

// changedColumns counts the columns whose widths differ, in two layouts of the same shape.
func changedColumns(seen, now cell) (count int) {
	for i, column := range now.along(horizontal) {
		if column.width != seen.along(horizontal)[i].width {
			count++
		}
	}
	return count
}

// isTeamLayout recognises what a team of agents makes of a window: main-vertical, with 30% for the first pane.
func isTeamLayout(c cell) bool {
	if c.axis != horizontal || len(c.parts) != 2 || c.parts[0].pane == "" {
		return false
	}
	stack := c.parts[1].parts
	nested := slices.ContainsFunc(stack, func(part cell) bool { return part.pane == "" })
	return len(stack) > 1 && !nested && c.parts[0].width == c.width*30/100
}

// widthIn returns the sidebar's width beside panes that have this layout without it, and whether that is enough to be of use.
func (s *Sidebar) widthIn(home cell) (width int, enough bool) {
	spare := home.spare()
	width = max(1, min(s.Width, spare))
	return width, spare >= min(s.Width, usableWidth)
}
