package claude

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"muster/detector"
	format "muster/detector/claude"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/session"
)

const journalName = "journal.jsonl"

// run follows the files of one launch of a workflow.
type run struct {
	// dir holds the journal, or will.
	dir          string
	journal      journal
	journalFault error
	record       recordFile
	meta         *format.Meta
	rows         []*row
	// following are the rows whose transcripts may yet change.
	following map[*row]bool
	// open is the state of the agents that no line has closed.
	open session.State
}

// Read implements detector.Follower. Transcripts are read for the rows that
// the journal changed and, on a check, for all that are still followed.
func (r *run) Read(q detector.Query) detector.Reading {
	l := q.Launch
	dirs := locate(l, q.Owner)
	inode := r.journal.tail.Stamp.Inode
	// The record comes first: the journal was whole by the time it was written.
	recordChanged := r.record.read(dirs.sessions, l)
	r.readJournal(dirs.runs)
	if r.meta == nil {
		r.meta = readMeta(l, dirs.sessions)
	}
	state, note := r.state(l, q.OwnerAlive)
	ended := q.Abandoned() || r.record.good != nil
	r.follow(recordChanged, detector.OpenState(state, ended))
	r.readRows(q, dirs.runs, ended)
	group := r.summarise(l, state, note)
	reading := detector.Reading{
		Run: join.Run{Group: group, Ended: ended}, Replaced: r.journal.tail.Stamp.Inode != inode,
		Settled: ended && len(r.following) == 0 && disk.Settled(group.UpdatedAt), Final: r.record.good != nil,
	}
	if !ended {
		reading.Watch = r.watched()
	}
	return reading
}

func (r *run) readRows(q detector.Query, dirs []string, ended bool) {
	for row := range r.following {
		if !q.Check && row.agent != nil {
			continue
		}
		row.read(dirs)
		// An ended run's summary is cached for every reader.
		if !q.Brief || ended {
			row.count()
		}
		if (ended || row.state != session.Working) && disk.Settled(row.endedAt) {
			delete(r.following, row)
		}
	}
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

// watched returns the one path to watch, if any: the directory until the journal appears.
func (r *run) watched() []string {
	switch {
	case r.dir == "":
	case r.journalFault == nil:
		return []string{filepath.Join(r.dir, journalName)}
	case errors.Is(r.journalFault, fs.ErrNotExist):
		return []string{r.dir}
	}
	return nil
}

// FollowRun implements provider.Runs.
func (Provider) FollowRun() detector.Follower { return &run{} }

// RunFiles implements provider.Runs.
func (Provider) RunFiles(l session.Launch, owner *session.Record) (paths []string) {
	dirs := locate(l, owner)
	for i, dir := range dirs.runs {
		paths = append(paths, filepath.Join(dir, journalName), recordPath(dirs.sessions[i], l))
	}
	return paths
}

// sessionDirs returns every directory that a session has kept files
// in, the newest last. They change on /clear and EnterWorktree.
func sessionDirs(r *session.Record) []string {
	dirs := make([]string, len(r.Transcripts))
	for i, transcript := range r.Transcripts {
		dirs[i] = strings.TrimSuffix(transcript, ".jsonl")
	}
	return dirs
}

// runDirs are the directories that may hold a run's files, oldest first.
type runDirs struct{ sessions, runs []string }

func locate(l session.Launch, owner *session.Record) runDirs {
	var dirs runDirs
	add := func(session, run string) {
		if !slices.Contains(dirs.runs, run) {
			dirs.sessions = append(dirs.sessions, session)
			dirs.runs = append(dirs.runs, run)
		}
	}
	if l.Dir != "" {
		// The directory is SESSION/subagents/workflows/RUN.
		add(filepath.Join(l.Dir, "..", "..", ".."), l.Dir)
	}
	for _, dir := range sessionDirs(owner) {
		add(dir, filepath.Join(dir, "subagents", "workflows", l.RunID))
	}
	return dirs
}

// readMeta returns nil while there is a script to wait for.
func readMeta(l session.Launch, sessionDirs []string) *format.Meta {
	if len(l.Phases) > 0 || l.Script == "" {
		return &format.Meta{Name: l.Name, Phases: l.Phases}
	}
	paths := []string{l.Script}
	for _, dir := range sessionDirs {
		paths = append(paths, filepath.Join(dir, "workflows", "scripts", filepath.Base(l.Script)))
	}
	for _, path := range paths {
		if script, _ := disk.ReadFile(path, format.MaxScript); len(script) > 0 {
			meta := format.ParseMeta(string(script))
			return &meta
		}
	}
	return nil
}
