package tmux

import (
	"slices"
	"time"
)

// teamDelay bounds the time from Claude's adding a teammate's pane to its last resize.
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
		s.Grown, s.WidthWhenGrown = at, s.Width
	}
	sameShape := now.sameShape(seen)
	resized := now.width != seen.width
	changed := now.widthOf(s.Pane) != seen.widthOf(s.Pane)

	rest, before := now.without(s.Pane), seen.without(s.Pane)
	if sameShape && (resized || changed && changedColumns(seen, now) == 2) {
		// The other panes only gave way, to the terminal or to the sidebar's border.
		before = rest
	}
	s.Layout = rest.unsqueezed(before, parseLayout(s.Layout)).String()

	fullHeight := now.column(s.Pane) >= 0
	switch {
	case at.Sub(s.Grown) < teamDelay && isTeamLayout(now) && (changed || !fullHeight && !resized):
		// A step on the way here may have looked like a drag.
		s.Width = s.WidthWhenGrown
		return returnToEdge
	case fullHeight && (resized || changed && added != 0):
		return restoreWidth
	case changed && (resized || added < 0) && seen.widthOf(s.Pane) == s.Width:
		return restoreWidth
	case changed && (fullHeight && seen.column(s.Pane) == now.column(s.Pane) || sameShape && seen.widthOf(s.Pane) == s.Width):
		s.Width = now.widthOf(s.Pane)
	}
	return leaveAlone
}

// changedColumns counts the columns whose widths differ, in two layouts of the same shape.
func changedColumns(seen, now cell) (count int) {
	for i, column := range now.along(true) {
		if column.width != seen.along(true)[i].width {
			count++
		}
	}
	return count
}

// isTeamLayout recognises what Claude's agent teams make of a window: main-vertical, with 30% for the first pane.
func isTeamLayout(c cell) bool {
	if !c.row || len(c.parts) != 2 || c.parts[0].pane == "" {
		return false
	}
	stack := c.parts[1].parts
	nested := slices.ContainsFunc(stack, func(part cell) bool { return part.pane == "" })
	return len(stack) > 1 && !nested && c.parts[0].width == c.width*30/100
}

// adopt takes over from a muster that kept no record of the window's changes.
// That one let tmux squeeze the panes, which rounds otherwise; more than a few columns is the user's doing.
func (s *Sidebar) adopt(now cell) {
	const rounding = 3
	home, rest := parseLayout(s.Layout), now.without(s.Pane)
	near := func(a, b cell) bool { return max(a.width-b.width, b.width-a.width) <= rounding }
	if !home.sameShape(rest) || !slices.EqualFunc(home.leaves(), rest.leaves(), near) {
		s.Layout = rest.String()
	}
}

// widthIn returns the sidebar's width beside panes that have this layout without it, and whether that is enough to be of use.
func (s *Sidebar) widthIn(home cell) (width int, enough bool) {
	return max(1, min(s.Width, home.spare())), home.spare() >= min(s.Width, usableWidth)
}
