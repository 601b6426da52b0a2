package indexer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/store"
)

const (
	claude      board.Provider = "claude"
	journalName                = "journal.jsonl"
)

// run follows the files of one launch of a Claude workflow.
type run struct {
	store   store.Store
	launch  board.Launch
	owner   owner
	summary board.Run
	// rest is set once the run has ended and its files have settled. All else is then let go.
	rest *restingRun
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
	open board.State
}

// restingRun is the cached summary of an ended run.
type restingRun struct {
	Group *board.Group `json:"workflow"`
	// Final means that the run's record was read. Without one, files that
	// change after the exit still count, and Stamps tells when they do.
	Final  bool         `json:"final"`
	Stamps []disk.Stamp `json:"stamps,omitempty"`
}

func openRun(s store.Store, l board.Launch) *run {
	r := &run{store: s}
	if rest, err := store.Read[restingRun](r.cachePath(l)); err == nil && rest.describes(l) {
		r.rest, r.summary = rest, board.Run{Group: rest.Group, Ended: true}
	}
	return r
}

func (rest *restingRun) describes(l board.Launch) bool {
	w := rest.Group
	return w != nil && w.RunID == l.RunID && w.Revision == l.TaskID && !slices.Contains(w.Agents, nil)
}

func (r *run) cachePath(l board.Launch) string {
	return r.store.Path(store.Runs, store.Key(board.RunGroupID(claude, l.RunID)))
}

// read brings the summary up to date. Transcripts are read for the rows that
// the journal changed and, on a check, for all that are still followed.
func (r *run) read(check bool) {
	if r.rest != nil && r.rest.Final {
		return
	}
	l := r.launch
	at := locate(l, r.owner.Record)
	abandoned := !r.owner.alive || l.Over
	if r.rest != nil && abandoned && slices.Equal(r.rest.Stamps, at.stamps(l)) {
		return
	}
	r.rest = nil
	var stamps []disk.Stamp
	if abandoned {
		stamps = at.stamps(l)
	}
	// The record comes first: the journal was whole by the time it was written.
	recordChanged := r.record.read(at.sessions, l)
	r.readJournal(at.runs)
	if r.meta == nil {
		r.meta = readMeta(l, at.sessions)
	}
	state, note := r.state(l, r.owner.alive)
	ended := abandoned || r.record.good != nil
	r.follow(recordChanged, openState(state, ended))
	for row := range r.following {
		if check || row.agent == nil {
			row.read(at.runs)
			if (ended || row.state != board.Working) && Settled(row.endedAt) {
				delete(r.following, row)
			}
		}
	}
	r.summarise(l, state, note, ended)
	if ended && len(r.following) == 0 && Settled(r.summary.UpdatedAt) {
		r.rest = &restingRun{Group: r.summary.Group, Final: r.record.good != nil, Stamps: stamps}
		r.runFiles = runFiles{}
		_ = store.Write(r.store, r.cachePath(l), r.rest) // Without it the next start is only slower.
	}
}

func openState(run board.State, ended bool) board.State {
	switch {
	case !ended:
		return board.Working
	case run == board.Unknown:
		return board.Unknown
	}
	return board.Stopped
}

// readJournal keeps the rows it has if the journal goes away.
func (r *run) readJournal(dirs []string) {
	if r.dir != "" {
		if r.journalFault = r.journal.read(filepath.Join(r.dir, journalName)); !errors.Is(r.journalFault, fs.ErrNotExist) {
			return
		}
	}
	r.dir, r.journalFault = "", fs.ErrNotExist
	for _, dir := range dirs {
		if !disk.Stat(dir).Exists() {
			continue
		}
		r.dir = dir
		if r.journalFault = r.journal.read(filepath.Join(dir, journalName)); !errors.Is(r.journalFault, fs.ErrNotExist) {
			return
		}
	}
}

// follow works out which rows the run has, and marks those that changed.
func (r *run) follow(recordChanged bool, open board.State) {
	changed, at := r.journal.touched, r.journal.tail.Stamp.Time()
	r.journal.touched = nil
	switch {
	case r.record.good == nil:
		r.rows = r.journal.rows
		if open != r.open {
			changed = r.rows
		}
	case recordChanged || len(changed) > 0:
		r.rows = r.record.good.settle(&r.journal)
		changed = r.rows
		for _, stamp := range r.record.stamps {
			at = board.Latest(at, stamp.Time())
		}
	}
	if len(changed) >= len(r.rows) {
		r.following, changed = make(map[*row]bool, len(r.rows)), r.rows
	}
	r.open = open
	for _, row := range changed {
		row.agent, row.endedAt, r.following[row] = nil, at, true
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

func (r *run) touchedBy(changed changes) bool { return r.dir != "" && changed[r.dir] }

// ClaudeSessionDirs returns every directory that a session has kept files
// in, the newest last. They change on /clear and EnterWorktree.
func ClaudeSessionDirs(r *board.Record) []string {
	dirs := make([]string, len(r.Transcripts))
	for i, transcript := range r.Transcripts {
		dirs[i] = strings.TrimSuffix(transcript, ".jsonl")
	}
	return dirs
}

// whereabouts are the directories that may hold a run's files, oldest first.
type whereabouts struct{ sessions, runs []string }

func locate(l board.Launch, owner *board.Record) whereabouts {
	var at whereabouts
	add := func(session, run string) {
		if !slices.Contains(at.runs, run) {
			at.sessions, at.runs = append(at.sessions, session), append(at.runs, run)
		}
	}
	if l.Dir != "" {
		add(filepath.Join(l.Dir, "..", "..", ".."), l.Dir)
	}
	for _, dir := range ClaudeSessionDirs(owner) {
		add(dir, filepath.Join(dir, "subagents", "workflows", l.RunID))
	}
	return at
}

func (at whereabouts) stamps(l board.Launch) []disk.Stamp {
	var all []disk.Stamp
	for i, dir := range at.runs {
		all = append(all, disk.Stat(filepath.Join(dir, journalName)), disk.Stat(recordPath(at.sessions[i], l)))
	}
	return all
}

// readMeta returns nil while there is a script to wait for.
func readMeta(l board.Launch, sessionDirs []string) *detector.Meta {
	if len(l.Phases) > 0 || l.Script == "" {
		return &detector.Meta{Name: l.Name, Phases: l.Phases}
	}
	paths := []string{l.Script}
	for _, dir := range sessionDirs {
		paths = append(paths, filepath.Join(dir, "workflows", "scripts", filepath.Base(l.Script)))
	}
	for _, path := range paths {
		if script, _ := disk.ReadFile(path, detector.MaxScript); len(script) > 0 {
			meta := detector.ParseMeta(string(script))
			return &meta
		}
	}
	return nil
}
