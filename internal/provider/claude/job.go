package claude

import (
	"path/filepath"
	"strconv"

	"muster/internal/join"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/internal/text"
)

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
