package hookrecv

import (
	"slices"
	"time"

	"muster/internal/disk"
	"muster/internal/history"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// recentlyGone is how many records of sessions that have left the board are spared for a while, for whoever still waits on one.
const recentlyGone = 32

// stored is a session's record and the file that holds it.
type stored struct {
	*session.Record
	path string
}

func bindingOf(s store.Store, id string) *provider.Binding {
	if binding, err := store.Read[provider.Binding](s.Path(store.Panes, id)); err == nil {
		return binding
	}
	return &provider.Binding{}
}

// keepResumable adds to kept the exited sessions that were cut off, and any that took up the conversation of one that is kept.
func keepResumable(s store.Store, all []*session.Record, gone []stored, kept names, now time.Time) {
	holders := map[string][]*session.Record{}
	for _, r := range all {
		for _, thread := range r.Threads {
			holders[thread] = append(holders[thread], r)
		}
	}
	serves := func(pid int) bool {
		_, alive := proc.Lookup(pid)
		return alive
	}
	for _, r := range gone {
		mayStay := r.HasConversation() && now.Sub(r.UpdatedAt) < session.ResumableFor && (!r.Ended || !r.Quit)
		resumed := slices.ContainsFunc(holders[r.Thread], func(later *session.Record) bool { return later.TookUp(r.Record) })
		if mayStay && !resumed && bindingOf(s, r.ID).WasCutOff(r.Record, serves) {
			kept.add(r.Record)
		}
	}
	for _, r := range all {
		for _, later := range holders[r.Thread] {
			kept[later.ID] = kept[later.ID] || kept[r.ID] && later.TookUp(r)
		}
	}
}

// archive puts exited sessions in the history, and removes the records of all but the latest of those that are not kept.
func archive(s store.Store, gone []stored, kept names) {
	slices.SortFunc(gone, func(a, b stored) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	for i, r := range gone {
		if r.HasConversation() && !history.Has(s, r.Thread, disk.Stat(r.path).Time()) {
			binding := bindingOf(s, r.ID)
			if history.Add(s, history.Of(r.Record, binding.Title, binding.Window)) != nil {
				kept.add(r.Record)
			}
		}
		if !kept[store.Key(r.Thread)] && r.HasConversation() {
			history.KeepTranscript(s, r.Thread)
		}
		if !kept[r.ID] && i >= recentlyGone {
			for _, path := range []string{r.path, s.Path(store.Panes, r.ID)} {
				_ = store.Remove(path) // It goes by its age next time.
			}
		}
	}
}
