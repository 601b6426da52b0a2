package hookrecv

import (
	"errors"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
)

// names are those under which a session's files are stored, in any area.
type names map[string]bool

// add adds the names of a session's record, threads, subagents and runs.
func (n names) add(r *session.Record) {
	n[r.ID] = true
	n[store.Key(r.ID)] = true
	for _, thread := range r.Threads {
		n[store.Key(thread)] = true
	}
	for _, subagent := range r.Subagents {
		n[store.Key(subagent.ID)] = true
	}
	for _, l := range r.Launches {
		n[store.Key(board.RunGroupID(r.Provider, l.RunID))] = true
		n[launchName(l.TaskID)] = true
	}
}

// launchName stands for a launch, whose group's id only the run's own files may tell. No file has such a name.
func launchName(taskID string) string { return "launch/" + taskID }

// namesInUse returns the names of the sessions that can still be shown, and of those that decide how they are.
// It also returns those of a person's sessions that have exited.
func namesInUse(s store.Store, now time.Time) (names, []stored) {
	kept := names{store.SidebarLock: true, store.InboxLock: true, store.MarksLock: true}
	var all []*session.Record
	var gone []stored
	consider := func(r *session.Record, path string) {
		all = append(all, r)
		if onBoard(r, now.Sub(disk.Stat(path).Time())) {
			kept.add(r)
		}
		if !kept[r.ID] || proc.Elsewhere(r.Machine) == "" && !proc.Alive(r.Process) {
			gone = append(gone, stored{r, path})
		}
	}
	starts, _ := store.Load[session.Record](s.Dir(store.Starts))
	for _, r := range starts {
		consider(r, s.Path(store.Starts, r.ID))
	}
	for _, id := range store.Names(s.Dir(store.Observed)) {
		path := s.Path(store.Observed, id)
		if o, err := store.Read[store.Observation](path); err == nil {
			consider(&o.Record, path)
		}
	}
	// The latest record of each provider stays, to say when its hooks last ran.
	latest := map[session.Provider]*session.Record{}
	for _, id := range store.Names(s.Dir(store.Sessions)) {
		path := s.Path(store.Sessions, id)
		r, err := store.Read[session.Record](path)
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
	outer := outerSessions(all)
	for inner, id := range outer {
		// Without the outer one's record, the inner one would seem to have left its result in the pane.
		kept[id] = kept[id] || kept[inner]
	}
	gone = slices.DeleteFunc(gone, func(r stored) bool { return outer[r.ID] != "" })
	for _, r := range lastInEachPane(s, gone) {
		if r.MayLeaveOutcome() && now.Sub(r.UpdatedAt) < session.Linger {
			kept.add(r)
		}
	}
	keepResumable(s, all, gone, kept, now)
	return kept, gone
}

// outerSessions returns, by the id of each nested session, that of the outermost one that it ran under.
func outerSessions(records []*session.Record) map[string]string {
	leads := map[proc.Process]string{}
	for _, r := range records {
		if !r.Shell {
			leads[r.Process] = r.ID
		}
	}
	outer := map[string]string{}
	for _, r := range records {
		for _, p := range r.Above {
			if id, isLead := leads[p]; isLead {
				outer[r.ID] = id
			}
		}
	}
	return outer
}

// lastInEachPane picks, of the sessions that have run in one pane, the only one that can leave its outcome there.
func lastInEachPane(s store.Store, exited []stored) map[proc.Process]*session.Record {
	last := map[proc.Process]*session.Record{}
	for _, r := range exited {
		shell, lives := survivor(s, r.Record)
		if lives && (last[shell] == nil || r.StartedAt.After(last[shell].StartedAt)) {
			last[shell] = r.Record
		}
	}
	return last
}

// survivor returns a process that still runs in an exited session's pane: the nearest above it, or else the pane's first.
func survivor(s store.Store, r *session.Record) (proc.Process, bool) {
	if i := slices.IndexFunc(r.Above, proc.Alive); i >= 0 {
		return r.Above[i], inPane(r.Above[i])
	}
	root := bindingOf(s, r.ID).Root
	return root, proc.Alive(root)
}

// inPane reports whether a tmux server is above a process.
func inPane(p proc.Process) bool {
	for process := range proc.Lineage(p.PID) {
		if process.PID != p.PID && isTmux(process) {
			return true
		}
	}
	return false
}

func isTmux(process proc.Info) bool { return strings.HasPrefix(process.Name, "tmux") }

func onBoard(r *session.Record, age time.Duration) bool {
	if proc.Elsewhere(r.Machine) != "" {
		// Its own machine sweeps it, unless that is gone for good, as containers go.
		return age < abandoned
	}
	if r.Shared {
		// The server outlives its threads. One that is still open returns with its next event.
		return proc.Alive(r.Process) && !r.Ended && age < idleThread
	}
	// A run can go on for a day after the last event that changed its record.
	return proc.Alive(r.Process) || len(r.Launches) > 0 && age < 2*session.Linger
}

// idleThread is how long a shared server's thread is kept with no event.
const idleThread = 7 * 24 * time.Hour

// abandoned is how long another machine's record is kept with no event.
const abandoned = 90 * 24 * time.Hour
