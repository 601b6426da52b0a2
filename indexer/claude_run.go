package indexer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/session"
	"muster/internal/store"
)

const claude session.Provider = "claude"

const journalName = "journal.jsonl"

// run follows the files of one launch of a Claude workflow.
type run struct {
	runState
	runFiles
}

type runFiles struct {
	// dir holds the journal, or will.
	dir          string
	journal      journal
	journalFault error
	record       recordFile
	meta         *detector.Meta
	rows         []*row
	// following are the rows whose transcripts may yet change.
	following map[*row]bool
	// open is the state of the agents that no line has closed.
	open session.State
}

// cachedRun is the cached summary of an ended run.
type cachedRun struct {
	Group *board.Group `json:"workflow"`
	// Final means that the run's record was read. Without one, files that
	// change after the exit still count, and Stamps tells when they do.
	Final  bool         `json:"final"`
	Stamps []disk.Stamp `json:"stamps,omitempty"`
}

func openRun(s store.Store, l session.Launch) *run {
	r := &run{runState: runState{store: s}}
	cached, err := store.Read[cachedRun](runCachePath(r.store, claude, l))
	if err == nil && cached.describes(l) {
		r.cached = cached
		r.summary = join.Run{Group: cached.Group, Ended: true}
	}
	return r
}

func (cached *cachedRun) describes(l session.Launch) bool {
	group := cached.Group
	return group != nil && group.RunID == l.RunID && group.Revision == l.TaskID && !slices.Contains(group.Agents, nil)
}

func (r *run) refresh(check bool) (rewatch bool) {
	watched := r.watched()
	inode := r.journal.tail.Stamp.Inode
	r.read(check)
	return r.watched() != watched || r.journal.tail.Stamp.Inode != inode
}

// read brings the summary up to date. Transcripts are read for the rows that
// the journal changed and, on a check, for all that are still followed.
func (r *run) read(check bool) {
	if r.cached != nil && r.cached.Final {
		return
	}
	l := r.launch
	dirs := locate(l, r.owner.Record)
	abandoned := !r.owner.alive || l.Over
	if r.cached != nil && abandoned && slices.Equal(r.cached.Stamps, dirs.stamps(l)) {
		return
	}
	r.cached = nil
	var stamps []disk.Stamp
	if abandoned {
		stamps = dirs.stamps(l)
	}
	// The record comes first: the journal was whole by the time it was written.
	recordChanged := r.record.read(dirs.sessions, l)
	r.readJournal(dirs.runs)
	if r.meta == nil {
		r.meta = readMeta(l, dirs.sessions)
	}
	state, note := r.state(l, r.owner.alive)
	ended := abandoned || r.record.good != nil
	r.follow(recordChanged, openState(state, ended))
	for row := range r.following {
		if check || row.agent == nil {
			row.read(dirs.runs)
			// An ended run's summary is cached for every reader.
			if !r.brief || ended {
				row.count()
			}
			if (ended || row.state != session.Working) && Settled(row.endedAt) {
				delete(r.following, row)
			}
		}
	}
	r.summarise(l, state, note, ended)
	if ended && len(r.following) == 0 && Settled(r.summary.UpdatedAt) {
		r.cached = &cachedRun{Group: r.summary.Group, Final: r.record.good != nil, Stamps: stamps}
		r.runFiles = runFiles{}
		_ = store.Write(r.store, runCachePath(r.store, claude, l), r.cached) // Without it the next start is only slower.
	}
}

func openState(run session.State, ended bool) session.State {
	switch {
	case !ended:
		return session.Working
	case run == session.Unknown:
		return session.Unknown
	}
	return session.Stopped
}

// readJournal keeps the rows it has if the journal goes away.
func (r *run) readJournal(dirs []string) {
	if r.dir != "" && r.readJournalIn(r.dir) {
		return
	}
	r.dir = ""
	r.journalFault = fs.ErrNotExist
	for _, dir := range dirs {
		if disk.Stat(dir).Exists() && r.readJournalIn(dir) {
			return
		}
	}
}

// readJournalIn makes dir the run's directory, and reports whether a journal is there.
func (r *run) readJournalIn(dir string) (exists bool) {
	r.dir = dir
	r.journalFault = r.journal.read(filepath.Join(dir, journalName))
	return !errors.Is(r.journalFault, fs.ErrNotExist)
}

// follow works out which rows the run has, and marks those that changed.
func (r *run) follow(recordChanged bool, open session.State) {
	changed := r.journal.touched
	changedAt := r.journal.tail.Stamp.Time()
	r.journal.touched = nil
	switch {
	case r.record.good == nil:
		r.rows = r.journal.rows
		if open != r.open {
			changed = r.rows
		}
	case recordChanged || len(changed) > 0:
		r.rows = finalRows(r.record.good, &r.journal)
		changed = r.rows
		for _, stamp := range r.record.stamps {
			changedAt = session.Latest(changedAt, stamp.Time())
		}
	}
	if len(changed) >= len(r.rows) {
		r.following = make(map[*row]bool, len(r.rows))
		changed = r.rows
	}
	r.open = open
	for _, row := range changed {
		row.agent = nil
		row.endedAt = changedAt
		r.following[row] = true
	}
}

// watched returns the one path to watch: the directory until the journal appears.
func (r *run) watched() string {
	switch {
	case r.summary.Ended || r.dir == "":
		return ""
	case r.journalFault == nil:
		return filepath.Join(r.dir, journalName)
	case errors.Is(r.journalFault, fs.ErrNotExist):
		return r.dir
	}
	return ""
}

func (r *run) watches() []string {
	if path := r.watched(); path != "" {
		return []string{path}
	}
	return nil
}

func (r *run) touchedBy(changed changes) bool { return r.dir != "" && changed[r.dir] }
