package claude

import (
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"muster/internal/join"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

const (
	// handoverTime is how long a job may take to appear, and to resume the runs that it was handed.
	handoverTime = 15 * time.Second
	// notificationGap covers the moment for which Claude calls itself idle between a run's end and the turn that hears of it.
	notificationGap = 250 * time.Millisecond
)

// jobStatus is what a session file says of the background daemon. It travels in Status.Private.
type jobStatus struct {
	// Job is the daemon's id for a session that it hosts. Spare means that it waits for a conversation,
	// and Unwatched that no terminal has it open.
	Job       string `json:"job,omitempty"`
	Spare     bool   `json:"spare,omitempty"`
	Unwatched bool   `json:"unwatched,omitempty"`
	// HandedTo is the job that has taken over the conversation. The process stays, as a viewer.
	HandedTo string `json:"handed_to,omitempty"`
}

func jobOf(o *join.Observed) jobStatus {
	if o.Provider != Name || o.Status == nil || o.Status.Private == nil {
		return jobStatus{}
	}
	return session.Unpack[jobStatus](o.Status.Private)
}

// conclude implements Spec.Conclude.
func conclude(sessions []join.Observed, now time.Time) []join.Observed {
	sessions = slices.Clone(sessions)
	for i := range sessions {
		if o := &sessions[i]; o.Provider == Name && len(o.Runs) > 0 {
			o.Runs = withFailures(o.Runs, session.Unpack[memory](o.Private).Failures)
		}
	}
	sessions = conversations(sessions)
	for i := range sessions {
		o := &sessions[i]
		// If its job had appeared, it would have been absorbed by now. So the conversation has ended.
		o.Alive = o.Alive && !o.Vacated
		o.BetweenTurns = o.Provider == Name && aboutToHearOfRun(o, now)
	}
	return sessions
}

// withFailures fails the runs' agents that the hooks saw fail, which a run's files may not show.
func withFailures(runs []join.Run, threads []string) []join.Run {
	if len(threads) == 0 {
		return runs
	}
	runs = slices.Clone(runs)
	for i, run := range runs {
		group := *run.Group
		group.Agents = slices.Clone(group.Agents)
		for j, a := range group.Agents {
			if a.State != session.Failed && slices.Contains(threads, a.Thread) {
				group.Agents[j] = new(*a)
				group.Agents[j].State = session.Failed
				runs[i].Group = &group
			}
		}
	}
	return runs
}

// aboutToHearOfRun reports whether a run has ended and is about to begin the lead's next turn.
func aboutToHearOfRun(o *join.Observed, now time.Time) bool {
	if o.Status == nil || o.Status.State != session.Idle {
		return false
	}
	// A clock that was set back must not draw the moment out.
	if left := o.Status.At.Add(notificationGap).Sub(now); left <= 0 || left > time.Second {
		return false
	}
	return slices.ContainsFunc(o.Runs, func(run join.Run) bool {
		return (run.State == session.Done || run.State == session.Failed) && o.HasYetToHearOf(run)
	})
}

// conversations leaves one session for each conversation. One that went to the
// background is its job, with the runs and the delegated work from before.
func conversations(all []join.Observed) []join.Observed {
	// heirs has the session that took over from each absorbed one. That may have been absorbed in turn.
	heirs := map[string]*join.Observed{}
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
			if earlier := &all[j]; continues(later, earlier) && heirs[earlier.ID] == nil && earlier.ID != heir.ID {
				heir.Runs = slices.Concat(earlier.Runs, heir.Runs)
				heir.Groups = slices.Concat(earlier.Groups, heir.Groups)
				heir.Tasks = slices.Concat(earlier.Tasks, heir.Tasks)
				heirs[earlier.ID] = heir
			}
		}
	}
	return slices.DeleteFunc(all, func(o join.Observed) bool { return heirs[o.ID] != nil || jobOf(&o).Spare })
}

// continues reports whether a session holds the conversation that an earlier one had.
func continues(later, earlier *join.Observed) bool {
	if later.Provider != earlier.Provider || later.ID == earlier.ID {
		return false
	}
	handedTo := jobOf(earlier).HandedTo
	if handedTo != "" && later.Detached() && jobOf(later).Job == handedTo {
		return true
	}
	return later.ForkedFrom != "" && later.ForkedFrom == earlier.Thread && (!earlier.Alive || handedTo != "")
}

// threadBeforeJob returns the thread whose conversation a background process took over, or "".
// Only the session file of the process that handed it over tells, so the answer must be kept.
func threadBeforeJob(home string, job proc.Process) string {
	own, err := readSessionFile(home, job)
	if err != nil || own.Job == "" {
		return ""
	}
	for _, name := range store.Names(filepath.Join(home, "sessions")) {
		pid, _ := strconv.Atoi(name)
		info, alive := proc.Lookup(pid)
		if !alive {
			continue
		}
		file, err := readSessionFile(home, info.Process)
		if err == nil && file.ParkedJob == own.Job && text.SafeID(file.Thread) {
			return file.Thread
		}
	}
	return ""
}

// noteFork does for a job without hooks what its SessionStart would have done. It looks once.
func (t *transcriptReader) noteFork(o join.Observed, file sessionFile) {
	if t.soughtFork || t.Record.ForkedFrom != "" || file.Job == "" || file.Spare {
		return
	}
	t.soughtFork = true
	t.Record.ForkedFrom = threadBeforeJob(o.Home, o.Process)
	if t.Record.ForkedFrom != "" {
		_ = ledger.Continue(t.store, t.Record.ForkedFrom, file.Thread) // The job's first call tries again, and reports a fault.
	}
}

// continueFork lets a job that no hook has reported reach what its conversation delegated before.
func (p Provider) continueFork(s store.Store, agent proc.Info, thread string) error {
	earlier := threadBeforeJob(p.Home().Dir(), agent.Process)
	if earlier == "" {
		return nil
	}
	return ledger.Continue(s, earlier, thread)
}
