package board

import "slices"

// PhaseOf returns where in Phases an agent's phase is, or -1. Titles can repeat, so the
// index decides. An agent with none, as an older muster reports it, goes by its title.
func (g *Group) PhaseOf(a *Agent) int {
	if a.PhaseIndex != nil {
		if i := slices.Index(g.Phases, Phase{*a.PhaseIndex, a.Phase}); i >= 0 {
			return i
		}
	}
	return slices.IndexFunc(g.Phases, func(p Phase) bool { return p.Title == a.Phase })
}

// SharesPhase reports whether two agents of a group name the same phase.
func (a *Agent) SharesPhase(b *Agent) bool {
	if a.PhaseIndex == nil || b.PhaseIndex == nil {
		return a.PhaseIndex == b.PhaseIndex && a.Phase == b.Phase
	}
	return *a.PhaseIndex == *b.PhaseIndex && a.Phase == b.Phase
}
