package indexer

import (
	"slices"

	"muster/internal/board"
	"muster/internal/join"
)

// joinResumes leaves one group of a run that was resumed under a new id: the latest launch, with the name of the first.
func (x *Indexer) joinResumes(observed []join.Observed) {
	if !x.hasResumes() {
		return
	}
	launches := map[string][]*runState{}
	for _, follower := range x.runs {
		r := follower.shared()
		launches[r.summary.ID] = append(launches[r.summary.ID], r)
	}
	shown := map[*board.Group]*board.Group{}
	for _, all := range launches {
		slices.SortFunc(all, func(a, b *runState) int { return a.launch.At.Compare(b.launch.At) })
		latest := all[len(all)-1]
		shown[latest.summary.Group] = latest.named(all[0].summary.Name)
	}
	for i := range observed {
		var runs []join.Run
		for _, run := range observed[i].Runs {
			if group := shown[run.Group]; group != nil {
				runs = append(runs, join.Run{Group: group, Ended: run.Ended})
			}
		}
		observed[i].Runs = runs
	}
}

// hasResumes reports whether some run has been resumed under a new id.
func (x *Indexer) hasResumes() bool {
	for _, follower := range x.runs {
		if r := follower.shared(); r.summary.Group != nil && r.summary.RunID != r.launch.RunID {
			return true
		}
	}
	return false
}

// named returns the run's group under a name. It is the same pointer for as long as neither changes.
func (r *runState) named(name string) *board.Group {
	if r.summary.Name == name {
		return r.summary.Group
	}
	if r.renamedFrom != r.summary.Group || r.renamed.Name != name {
		r.renamedFrom = r.summary.Group
		r.renamed = new(*r.summary.Group)
		r.renamed.Name = name
	}
	return r.renamed
}
