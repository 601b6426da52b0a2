package claude

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

const (
	// readBudget is how much of a transcript one pass reads, so that a huge one delays no frame.
	readBudget = 4 << 20
	// recentBytes at the end of a transcript are read in full; before them, only background work matters.
	recentBytes = 256 << 10
	// saveEvery is the most that a later start has to read again.
	saveEvery = 32 << 10
)

// transcriptReader folds a session's own transcript into a record, as its
// hooks would have, for a session whose hooks are missing or came late.
type transcriptReader struct {
	store store.Store
	store.Observation
	loaded     bool
	soughtFork bool
	saved      store.Observation
	// record is Observation.Record as of the last read that reached the end.
	record *session.Record
}

func (t *transcriptReader) read(o join.Observed, file *sessionFileReader) {
	if !t.loaded {
		t.load(o)
	}
	t.Record.StartedAt = cmp.Or(t.Record.StartedAt, file.last.StartedAt.Time, o.StartedAt, file.stamp.Time())
	// What remains of the last transcript comes before any change of thread.
	t.readNewLines()
	if !t.Tail.Behind() && o.Alive {
		t.followThread(o, file)
		t.noteFork(o, file.last)
	}
	switch {
	case t.Tail.Behind() && t.record == nil:
		// Until the end is reached, what was launched may look as if it still ran.
		t.record = t.Record.Clone()
		t.record.Turn = session.Idle
		t.record.Subagents, t.record.Launches = nil, nil
	case t.Tail.Behind():
	case !reflect.DeepEqual(t.record, &t.Record):
		t.record = t.Record.Clone()
		t.save()
	case t.Tail.Offset-t.saved.Tail.Offset >= saveEvery:
		t.save()
	}
}

func (t *transcriptReader) load(o join.Observed) {
	t.Record = session.Record{ID: o.ID, Origin: o.Origin, Turn: session.Idle}
	if stored, err := store.Read[store.Observation](t.store.Path(store.Observed, o.ID)); err == nil {
		t.Observation = *stored
	}
	t.saved = store.Observation{Record: *t.Record.Clone(), Tail: t.Tail}
	t.loaded = true
}

// save writes only what a later start would be slow, or unable, to find again.
func (t *transcriptReader) save() {
	farAhead := t.Tail.Offset-t.saved.Tail.Offset >= saveEvery
	moved := t.Record.Transcript() != t.saved.Record.Transcript()
	forked := t.Record.ForkedFrom != t.saved.Record.ForkedFrom
	if farAhead || moved || forked || !reflect.DeepEqual(t.Record.Launches, t.saved.Record.Launches) {
		t.saved = store.Observation{Record: *t.record, Tail: t.Tail}
		_ = store.Write(t.store, t.store.Path(store.Observed, t.Record.ID), &t.saved) // Without it the next start reads more.
	}
}

// followThread follows /clear and EnterWorktree.
func (t *transcriptReader) followThread(o join.Observed, file *sessionFileReader) {
	r := &t.Record
	was := r.Transcript()
	e := session.Event{Kind: session.Noted, At: r.UpdatedAt, Thread: o.Thread, Transcript: o.Transcript()}
	if text.SafeID(file.last.Thread) {
		e.Thread = file.last.Thread
		e.Dir = file.last.Dir
	}
	switched := e.Thread != r.Thread
	if e.Transcript == "" && e.Thread != "" && (switched || filepath.Base(was) != e.Thread+".jsonl" || !disk.Stat(was).Exists()) {
		e.Transcript = findTranscript(o.Home, e.Dir, e.Thread, switched || !disk.Settled(file.stamp.Time()))
	}
	if switched && r.Thread != "" {
		e.Kind = session.Cleared
	}
	r.Apply(e)
	if r.Transcript() == was {
		return
	}
	if filepath.Base(r.Transcript()) != filepath.Base(was) {
		t.Tail = disk.Tail{}
	}
	t.readNewLines()
}

// projectFolder names the folder that holds the transcripts of a directory.
func projectFolder(dir string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return r
	}, dir)
}

// findTranscript looks where Claude would put a thread's transcript. That rule
// has exceptions, so search allows one look for the same name in the other projects.
func findTranscript(home, dir, thread string, search bool) string {
	projects := filepath.Join(home, "projects")
	path := filepath.Join(projects, projectFolder(dir), thread+".jsonl")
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

func (t *transcriptReader) readNewLines() {
	spent := 0
	err := t.Tail.Forward(t.Record.Transcript(), disk.Reader{Line: func(line []byte) bool {
		if t.Tail.Stamp.Size-t.Tail.Offset <= recentBytes || mayConcernBackgroundWork(line) {
			t.foldLine(line)
		}
		spent += len(line)
		return spent < readBudget
	}})
	if err != nil {
		// There is nothing more to wait for.
		t.Tail.Stamp.Size = min(t.Tail.Stamp.Size, t.Tail.Scanned)
	}
}

func (t *transcriptReader) foldLine(line []byte) {
	e, ok := transcriptEvent(line)
	// A resumed thread's earlier rows are another process's doing.
	if !ok || !e.At.IsZero() && e.At.Before(t.Record.StartedAt) {
		return
	}
	e.At = session.Latest(e.At, t.Record.UpdatedAt)
	Provider{}.Fold(&t.Record, e)
}

// merge adds to the hooks' record what they missed. Unless the session file follows the lead's turns,
// only the transcript tells of an interrupt, or of a turn that went on after its Stop.
func merge(hooked, read *session.Record, fileFollowsTurns bool) *session.Record {
	r := hooked.Clone()
	r.Dir = cmp.Or(r.Dir, read.Dir)
	r.Thread = cmp.Or(r.Thread, read.Thread)
	r.ForkedFrom = cmp.Or(r.ForkedFrom, read.ForkedFrom)
	r.Model = cmp.Or(r.Model, read.Model)
	r.StartedAt = cmp.Or(read.StartedAt, r.StartedAt)
	if r.Thread == read.Thread {
		r.Title = cmp.Or(read.Title, r.Title)
	}
	r.Threads = union(read.Threads, r.Threads)
	r.Transcripts = union(read.Transcripts, r.Transcripts)
	missed := slices.DeleteFunc(slices.Clone(read.Launches), func(l session.Launch) bool {
		return slices.ContainsFunc(hooked.Launches, func(own session.Launch) bool { return own.RunID == l.RunID })
	})
	r.Launches = slices.Concat(missed, hooked.Launches)
	interrupted := read.Turn == session.Idle && read.TurnAt.After(hooked.UpdatedAt)
	if interrupted && !fileFollowsTurns && r.Turn == session.Working {
		r.Apply(session.Event{Kind: session.Finished, State: session.Idle, At: read.TurnAt})
	}
	resumed := read.Turn == session.Working && read.TurnAt.After(hooked.UpdatedAt)
	if resumed && !fileFollowsTurns && r.Turn != session.Working {
		r.Apply(session.Event{Kind: session.Started, At: read.TurnAt})
	}
	return r
}

// union keeps the order of later, after what only earlier has.
func union(earlier, later []string) []string {
	onlyEarlier := slices.DeleteFunc(slices.Clone(earlier), func(s string) bool { return slices.Contains(later, s) })
	return append(onlyEarlier, later...)
}
