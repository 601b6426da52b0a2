package hookrecv

import (
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
)

// Sweep removes what can no longer appear on the board: old sessions, with
// their locks, dismissals and cached summaries. The history keeps a line of each.
func Sweep(s store.Store, now time.Time) {
	kept, gone := namesInUse(s, now)
	archive(s, gone, kept)
	keep := func(name string) bool { return kept[name] }
	old := now.Add(-session.Linger)
	for _, area := range []store.Area{
		store.Sessions, store.Starts, store.Observed, store.Panes, store.Transcripts, store.Answered,
		store.Runs, store.Alerts, store.Undo, store.Trails,
	} {
		s.Prune(area, now, keep)
	}
	s.PruneLocks(now, keep)
	s.Prune(store.Sockets, now, func(name string) bool {
		session, _, _ := strings.Cut(name, "-")
		return kept[session]
	})
	s.Prune(store.Pending, now, func(name string) bool { return kept[parkedFor(name)] })
	s.Prune(store.Visits, now, func(name string) bool { return visitMatters(s.Path(store.Visits, name), kept) })
	s.Prune(store.Dismissed, now, func(name string) bool { return kept[name] || dismissalLasts(s, name, kept, old) })
	// Archiving a ledger is dropping its mark. The ledger itself stays where it is.
	s.Prune(store.Active, now, func(key string) bool { return !ledger.Open(s, key).IdleSince(old) })
	s.PruneLeftovers(now)
	for _, area := range []store.Area{store.Listeners, store.Bells} {
		s.Prune(area, now, func(name string) bool { return kept[name] || stillListens(s.Path(store.Listeners, name)) })
	}
}

// visitMatters reports whether a visit's tmux server may still run, or the session that was read is kept.
func visitMatters(path string, kept names) bool {
	v, err := store.Read[board.Visit](path)
	if err != nil {
		return false
	}
	_, serving := proc.Lookup(v.Pane.Server.PID)
	return serving || kept[v.Pane.ID] || proc.Elsewhere(v.Machine) != ""
}

// dismissalLasts is true for a run whose launch is kept, for a task that is not yet old, and for a delegated
// group, which returns whenever its thread is resumed.
func dismissalLasts(s store.Store, name string, kept names, old time.Time) bool {
	d, err := store.Read[board.Dismissal](s.Path(store.Dismissed, name))
	if err != nil {
		return false
	}
	if board.IsRunGroupID(d.ID) {
		return kept[launchName(d.Revision)]
	}
	if _, t := ledger.Lookup(s, d.ID); t != nil {
		return t.BusySince(old)
	}
	return d.Revision != "" && d.ID != d.Session
}

// stillListens reports whether the agent that asked for a bell is alive. It may have no session record.
func stillListens(path string) bool {
	listener, err := store.Read[session.Origin](path)
	return err == nil && proc.Alive(listener.Process)
}
