package hookrecv

import (
	"errors"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
)

// grace keeps a sweep away from what is being written just now.
const grace = 10 * time.Minute

// outputKept is how long a delegated child's raw output is kept.
const outputKept = 30 * 24 * time.Hour

// idleThread is how long a shared server's thread is kept with no event.
const idleThread = 7 * 24 * time.Hour

// abandoned is how long another machine's record is kept with no event.
const abandoned = 90 * 24 * time.Hour

// Sweep removes what can no longer appear on the board: old sessions, with
// their locks, dismissals and cached summaries.
func Sweep(s store.Store, now time.Time) {
	kept := namesInUse(s, now)
	keep := func(name string) bool { return kept[name] }
	recent := now.Add(-grace)
	old := now.Add(-board.Linger)
	for _, area := range []store.Area{store.Sessions, store.Locks, store.Observed, store.Panes, store.Transcripts, store.Answered} {
		s.Prune(area, recent, keep)
	}
	s.Prune(store.Sockets, recent, func(name string) bool {
		session, _, _ := strings.Cut(name, "-")
		return kept[session]
	})
	s.Prune(store.Pending, recent, func(name string) bool { return kept[parkedFor(name)] })
	for _, area := range []store.Area{store.Runs, store.Alerts, store.Undo, store.Trails} {
		s.Prune(area, old, keep)
	}
	s.Prune(store.Visits, old, func(name string) bool { return visitMatters(s.Path(store.Visits, name)) })
	s.Prune(store.Dismissed, old, func(name string) bool { return kept[name] || dismissalLasts(s.Path(store.Dismissed, name)) })
	// Archiving a ledger is dropping its mark. The ledger itself stays where it is.
	s.Prune(store.Active, old, func(key string) bool { return !s.Ledger(key).IdleSince(old) })
	for _, area := range []store.Area{store.Outputs, store.Launches} {
		s.Prune(area, now.Add(-outputKept), func(string) bool { return false })
	}
	s.Prune(store.Inboxes, now.Add(-abandoned), func(string) bool { return false })
	for _, area := range []store.Area{store.Listeners, store.Bells} {
		s.Prune(area, old, func(name string) bool { return kept[name] || stillListens(s.Path(store.Listeners, name)) })
	}
	for _, area := range []store.Area{store.Meters, store.Figures} {
		s.Prune(area, now.Add(-idleThread), func(string) bool { return false })
	}
	s.PruneScratch(recent)
}

// namesInUse returns the names of the records of the sessions that can still be shown, and of their runs.
func namesInUse(s store.Store, now time.Time) map[string]bool {
	kept := map[string]bool{store.SidebarLock: true, store.InboxLock: true, store.MarksLock: true}
	// Of the sessions that have run in one pane, only the last can leave its outcome there.
	lastUnder := map[board.Process]*board.Record{}
	keep := func(r *board.Record) {
		kept[r.ID] = true
		kept[store.Key(r.ID)] = true
		for _, thread := range r.Threads {
			kept[store.Key(thread)] = true
		}
		for _, subagent := range r.Subagents {
			kept[store.Key(subagent.ID)] = true
		}
		for _, l := range r.Launches {
			kept[store.Key(board.RunGroupID(r.Provider, l.RunID))] = true
		}
	}
	consider := func(r *board.Record, path string) {
		if onBoard(r, now.Sub(disk.Stat(path).Time())) {
			keep(r)
		} else if shell, lives := survivor(s, r); lives && (lastUnder[shell] == nil || r.StartedAt.After(lastUnder[shell].StartedAt)) {
			lastUnder[shell] = r
		}
	}
	for _, id := range store.Names(s.Dir(store.Observed)) {
		path := s.Path(store.Observed, id)
		if o, err := store.Read[store.Observation](path); err == nil {
			consider(&o.Record, path)
		}
	}
	// The latest record of each provider stays, to say when its hooks last ran.
	latest := map[board.Provider]*board.Record{}
	for _, id := range store.Names(s.Dir(store.Sessions)) {
		path := s.Path(store.Sessions, id)
		r, err := store.Read[board.Record](path)
		if err != nil {
			kept[id] = !errors.Is(err, store.ErrCorrupt)
			continue
		}
		if other := latest[r.Provider]; other == nil || r.UpdatedAt.After(other.UpdatedAt) {
			latest[r.Provider] = r
		}
		consider(r, path)
	}
	for _, r := range latest {
		kept[r.ID] = true
	}
	for _, r := range lastUnder {
		if r.MayLeaveOutcome() && now.Sub(r.UpdatedAt) < board.Linger {
			keep(r)
		}
	}
	return kept
}

// survivor returns a process that still runs in an exited session's pane: the nearest above it, or else the pane's first.
func survivor(s store.Store, r *board.Record) (board.Process, bool) {
	if i := slices.IndexFunc(r.Above, proc.Alive); i >= 0 {
		return r.Above[i], inPane(r.Above[i])
	}
	binding, err := store.Read[provider.Binding](s.Path(store.Panes, r.ID))
	if err != nil {
		return board.Process{}, false
	}
	return binding.Root, proc.Alive(binding.Root)
}

// inPane reports whether a tmux server is above a process.
func inPane(p board.Process) bool {
	for process := range proc.Lineage(p.PID) {
		if process.PID != p.PID && isTmux(process) {
			return true
		}
	}
	return false
}

func isTmux(process proc.Info) bool { return strings.HasPrefix(process.Name, "tmux") }

// visitMatters reports whether a visit's tmux server may still run.
func visitMatters(path string) bool {
	v, err := store.Read[board.Visit](path)
	if err != nil {
		return false
	}
	_, serving := proc.Lookup(v.Pane.Server.PID)
	return serving || proc.Elsewhere(v.Machine) != ""
}

// dismissalLasts is true for a delegated group, which returns whenever its thread is resumed.
func dismissalLasts(path string) bool {
	d, err := store.Read[board.Dismissal](path)
	return err == nil && d.Revision != "" && d.ID != d.Session && !board.IsRunGroupID(d.ID)
}

func onBoard(r *board.Record, age time.Duration) bool {
	if proc.Elsewhere(r.Machine) != "" {
		// Its own machine sweeps it, unless that is gone for good, as containers go.
		return age < abandoned
	}
	if r.Shared {
		// The server outlives its threads. One that is still open returns with its next event.
		return proc.Alive(r.Process) && !r.Ended && age < idleThread
	}
	// A run can go on for a day after the last event that changed its record.
	return proc.Alive(r.Process) || len(r.Launches) > 0 && age < 2*board.Linger
}

// stillListens reports whether the agent that asked for a bell is alive. It may have no session record.
func stillListens(path string) bool {
	listener, err := store.Read[board.Origin](path)
	return err == nil && proc.Alive(listener.Process)
}
