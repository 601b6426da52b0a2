package indexer

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/store"
)

const (
	// readBudget is how much of a transcript one pass reads, so that a huge one delays no frame.
	readBudget = 4 << 20
	// recentBytes at the end of a transcript are read in full; before them, only launches matter.
	recentBytes = 256 << 10
	// saveEvery is the most that a later start has to read again.
	saveEvery = 32 << 10
)

// claudeTranscript folds a session's own transcript into a record, as its
// hooks would have, for a session whose hooks are missing or came late.
type claudeTranscript struct {
	store store.Store
	store.Observation
	loaded bool
	saved  store.Observation
	// record is Observation.Record as of the last read that reached the end.
	record *board.Record
}

func (t *claudeTranscript) read(o board.Observed, file *claudeStatusFile) {
	path := t.store.Path(store.Observed, o.ID)
	if !t.loaded {
		stored, _ := store.Read[store.Observation](path)
		t.Observation = *cmp.Or(stored, &store.Observation{Record: board.Record{
			ID: o.ID, Provider: board.Claude, Process: o.Process, Machine: o.Machine, Home: o.Home, Turn: board.Idle,
		}})
		t.loaded, t.saved = true, store.Observation{Record: *t.Record.Clone(), Tail: t.Tail}
	}
	r := &t.Record
	r.StartedAt = cmp.Or(r.StartedAt, file.last.StartedAt.Time, o.StartedAt, file.stamp.Time())
	// What remains of the last transcript comes before any change of thread.
	t.advance()
	if !t.Tail.Behind() && o.Alive {
		t.relocate(o, file)
	}
	if t.Tail.Behind() && t.record != nil || reflect.DeepEqual(t.record, r) && t.Tail.Offset-t.saved.Tail.Offset < saveEvery {
		return
	}
	if t.record = r.Clone(); t.Tail.Behind() {
		// Until the end is reached, what was launched may look as if it still ran.
		t.record.Turn, t.record.Children, t.record.Launches = board.Idle, nil, nil
	} else if t.Tail.Offset-t.saved.Tail.Offset >= saveEvery || !reflect.DeepEqual(r.Launches, t.saved.Record.Launches) || r.Transcript() != t.saved.Record.Transcript() {
		t.saved = store.Observation{Record: *t.record, Tail: t.Tail}
		_ = store.Write(t.store, path, &t.saved) // Without it the next start reads more.
	}
}

// relocate follows /clear and EnterWorktree.
func (t *claudeTranscript) relocate(o board.Observed, file *claudeStatusFile) {
	r, was := &t.Record, t.Record.Transcript()
	e := board.Event{Kind: board.Noted, At: r.UpdatedAt, Thread: o.Thread, Transcript: o.Transcript()}
	if board.SafeID(file.last.Thread) {
		e.Thread, e.Dir = file.last.Thread, file.last.Dir
	}
	switched := e.Thread != r.Thread
	if e.Transcript == "" && e.Thread != "" && (switched || filepath.Base(was) != e.Thread+".jsonl" || !disk.Stat(was).Exists()) {
		e.Transcript = findTranscript(o.Home, e.Dir, e.Thread, switched || !settled(file.stamp.Time()))
	}
	if switched && r.Thread != "" {
		e.Kind = board.Switched
	}
	if r.Apply(e); r.Transcript() != was {
		if filepath.Base(r.Transcript()) != filepath.Base(was) {
			t.Tail = disk.Tail{}
		}
		t.advance()
	}
}

// findTranscript looks where Claude would put a thread's transcript. That rule
// has exceptions, so search allows one look for the same name in the other projects.
func findTranscript(home, dir, thread string, search bool) string {
	projects := filepath.Join(home, "projects")
	path := filepath.Join(projects, regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(dir, "-"), thread+".jsonl")
	if disk.Stat(path).Exists() {
		return path
	}
	if search {
		if found, _ := fs.Glob(os.DirFS(projects), "*/"+thread+".jsonl"); len(found) > 0 {
			return filepath.Join(projects, found[0])
		}
	}
	return ""
}

func (t *claudeTranscript) advance() {
	r, spent := &t.Record, 0
	err := t.Tail.Forward(r.Transcript(), disk.Reader{Line: func(line []byte) bool {
		spent += len(line)
		if t.Tail.Stamp.Size-t.Tail.Offset > recentBytes && !detector.ClaudeMayLaunch(line) {
			return spent < readBudget
		}
		// A resumed thread's earlier rows are another process's doing.
		if e, ok := detector.ClaudeTranscript(line); ok && (e.At.IsZero() || !e.At.Before(r.StartedAt)) {
			e.At = board.Latest(e.At, r.UpdatedAt)
			r.Apply(e)
		}
		return spent < readBudget
	}})
	if err != nil {
		// There is nothing more to wait for.
		t.Tail.Stamp.Size = min(t.Tail.Stamp.Size, t.Tail.Scanned)
	}
}

// merge adds to the hooks' record what they missed. authority says whether a
// session file exists to tell of an interrupt.
func merge(hooked, read *board.Record, authority bool) *board.Record {
	r := hooked.Clone()
	r.Dir, r.Thread, r.Model = cmp.Or(r.Dir, read.Dir), cmp.Or(r.Thread, read.Thread), cmp.Or(r.Model, read.Model)
	if r.StartedAt = cmp.Or(read.StartedAt, r.StartedAt); r.Thread == read.Thread {
		r.Title = cmp.Or(read.Title, r.Title)
	}
	r.Threads, r.Transcripts = union(read.Threads, r.Threads), union(read.Transcripts, r.Transcripts)
	r.Launches = nil
	for _, l := range read.Launches {
		if !slices.ContainsFunc(hooked.Launches, func(own board.Launch) bool { return own.RunID == l.RunID }) {
			r.Launches = append(r.Launches, l)
		}
	}
	r.Launches = append(r.Launches, hooked.Launches...)
	if interrupted := read.Turn == board.Idle && read.TurnAt.After(hooked.UpdatedAt); interrupted && !authority && r.Turn == board.Working {
		r.Apply(board.Event{Kind: board.Finished, State: board.Idle, At: read.TurnAt})
	}
	return r
}

// union keeps the order of later, after what only earlier has.
func union(earlier, later []string) []string {
	return append(slices.DeleteFunc(slices.Clone(earlier), func(s string) bool { return slices.Contains(later, s) }), later...)
}
