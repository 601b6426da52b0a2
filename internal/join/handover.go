package join

import (
	"slices"
	"time"
)

// handoverTime is how long a job may take to appear, and to resume the runs that it was handed.
const handoverTime = 15 * time.Second

// Detached reports whether a background daemon hosts the session, outside any pane.
func (o *Observed) Detached() bool { return o.Status != nil && o.Status.Detached }

func (o *Observed) handedOver() bool { return o.Status != nil && o.Status.HandedTo != "" }

// OnlyViews reports whether the process has had no conversation of its own for a while, so that nothing it launched still runs in it.
func (o *Observed) OnlyViews(now time.Time) bool {
	return o.handedOver() && now.Sub(o.Status.HandedAt) > handoverTime
}

// continues reports whether o holds the conversation that an earlier session had.
func (o *Observed) continues(earlier *Observed) bool {
	if o.Provider != earlier.Provider || o.ID == earlier.ID {
		return false
	}
	if earlier.handedOver() && o.Detached() && o.Status.Job == earlier.Status.HandedTo {
		return true
	}
	return o.ForkedFrom != "" && o.ForkedFrom == earlier.Thread && (!earlier.Alive || earlier.handedOver())
}

// conversations returns one session for each conversation. One that went to the
// background is its job, with the runs and the delegated work from before.
func conversations(sessions []Observed, now time.Time) []Observed {
	involved := func(o Observed) bool { return o.ForkedFrom != "" || o.Detached() || o.handedOver() }
	if !slices.ContainsFunc(sessions, involved) {
		return sessions
	}
	all := slices.Clone(sessions)
	// heirs has the session that took over from each absorbed one. That may have been absorbed in turn.
	heirs := map[string]*Observed{}
	for i := range all {
		later := &all[i]
		if later.ForkedFrom == "" && !later.Detached() {
			continue
		}
		heir := later
		for heirs[heir.ID] != nil {
			heir = heirs[heir.ID]
		}
		for j := range all {
			if earlier := &all[j]; later.continues(earlier) && heirs[earlier.ID] == nil && earlier.ID != heir.ID {
				heir.inherit(earlier)
				heirs[earlier.ID] = heir
			}
		}
	}
	for i := range all {
		if o := &all[i]; o.OnlyViews(now) {
			// Its job has gone, so the conversation has ended.
			o.Alive = false
		}
	}
	return slices.DeleteFunc(all, func(o Observed) bool { return heirs[o.ID] != nil || o.Status != nil && o.Status.Spare })
}

func (o *Observed) inherit(earlier *Observed) {
	o.Runs = slices.Concat(earlier.Runs, o.Runs)
	o.Groups = slices.Concat(earlier.Groups, o.Groups)
	o.Tasks = slices.Concat(earlier.Tasks, o.Tasks)
}
