package indexer

import (
	"slices"

	"muster/detector"
	"muster/internal/board"
)

// addPhases adds what the group lacks of a list of phases. A title that the list has twice is two phases.
func addPhases(group *board.Group, titles ...string) {
	unmatched := make([]string, len(group.Phases))
	for i, phase := range group.Phases {
		unmatched[i] = phase.Title
	}
	for _, title := range titles {
		if i := slices.Index(unmatched, title); i >= 0 {
			unmatched = slices.Delete(unmatched, i, i+1)
		} else if title != "" && len(group.Phases) < detector.MaxPhases {
			group.Phases = append(group.Phases, board.Phase{Index: len(group.Phases), Title: title})
		}
	}
}

// placeInPhases gives each of the group's agents the index of its phase.
func (r *run) placeInPhases(group *board.Group) {
	byTitle := make(map[string][]int, len(group.Phases))
	for _, phase := range group.Phases {
		byTitle[phase.Title] = append(byTitle[phase.Title], phase.Index)
	}
	reached := 0
	for i, row := range r.rows {
		candidates := byTitle[row.agent.Phase]
		if len(candidates) == 0 {
			continue
		}
		index := row.choosePhase(candidates, reached)
		reached = max(reached, index)
		if known := row.agent.PhaseIndex; known == nil || *known != index {
			// The last summary still holds the agent as it was.
			row.agent = new(*row.agent)
			row.agent.PhaseIndex = new(index)
			group.Agents[i] = row.agent
		}
	}
}

// choosePhase picks among the phases that have the row's title. The journal names only
// the title, so unless the record says which, it is the first that the run has not left behind.
func (r *row) choosePhase(candidates []int, reached int) int {
	choice, _ := slices.BinarySearch(candidates, reached)
	if r.final != nil && r.final.Occurrence > 0 {
		choice = r.final.Occurrence - 1
	}
	return candidates[min(choice, len(candidates)-1)]
}
