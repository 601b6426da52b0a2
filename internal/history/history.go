// Package history keeps a summary of each conversation that has ended, from which it can be read and resumed.
package history

import (
	"cmp"
	"os"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
)

// Entry is a conversation as its latest session left it.
type Entry struct {
	Record *session.Record `json:"record"`
	Window board.Window    `json:"window,omitzero"`
	// Pane is the one that it left behind, if that may live on.
	Pane board.Pane `json:"-"`
}

// Of returns a session's entry. name is what its provider calls the thread, if that is known.
func Of(r *session.Record, name string, window board.Window) Entry {
	summary := *r
	summary.Title = cmp.Or(name, r.Title)
	summary.Threads, summary.Transcripts = []string{r.Thread}, session.Newest(r.Transcripts, 1)
	summary.Above, summary.Requests, summary.Subagents, summary.Launches, summary.Private = nil, nil, nil, nil, nil
	return Entry{Record: &summary, Window: window}
}

func pathOf(s store.Store, thread string) string { return s.Path(store.History, store.Key(thread)) }

// Title returns what the history calls a thread, or "".
func Title(s store.Store, thread string) string {
	if e, err := store.Read[Entry](pathOf(s, thread)); err == nil && e.Record != nil {
		return e.Record.Title
	}
	return ""
}

// Has reports whether a thread's entry was written after a time.
func Has(s store.Store, thread string, since time.Time) bool {
	return disk.Stat(pathOf(s, thread)).Time().After(since)
}

// Add keeps an entry, unless a later session of its conversation has one. It also notes the worktree in which it ran.
func Add(s store.Store, e Entry) error {
	r := e.Record
	if !r.HasConversation() {
		return nil
	}
	if known, err := store.Read[Entry](pathOf(s, r.Thread)); err == nil && known.Record != nil &&
		known.Record.UpdatedAt.After(r.UpdatedAt) {
		return nil
	}
	if err := store.Write(s, pathOf(s, r.Thread), &e); err != nil {
		return err
	}
	if place := git.Find(r.Dir).Place; s.IsPersons(place) {
		return s.NoteWorked(board.Worked{Path: place.Path, Session: r.ID, At: r.UpdatedAt})
	}
	return nil
}

// KeepTranscript takes over the transcript that the hook has kept for a thread, if it has.
func KeepTranscript(s store.Store, thread string) {
	_ = os.Rename(s.Transcript(thread), s.PastTranscript(thread)) // Most agents keep their own.
}

// List returns the conversations that have ended, newest first. sessions are all that have a record, open or not.
func List(s store.Store, sessions []join.Observed, now time.Time) []Entry {
	stored, _ := store.Load[Entry](s.Dir(store.History)) // One that cannot be read is only a line less.
	byThread := make(map[string]Entry, len(stored))
	for _, e := range stored {
		if e.Record != nil && now.Sub(e.Record.UpdatedAt) < store.History.Kept() {
			byThread[e.Record.Thread] = *e
		}
	}
	for i := range sessions {
		if o := &sessions[i]; !o.Alive && !o.Nested && !o.StandIn && o.HasConversation() {
			e := Of(o.Record, o.Name, o.Window)
			e.Pane = o.LeftPane
			if known, found := byThread[o.Thread]; !found || !known.Record.UpdatedAt.After(o.UpdatedAt) {
				byThread[o.Thread] = e
			}
		}
	}
	for i := range sessions {
		if sessions[i].Alive {
			delete(byThread, sessions[i].Thread)
		}
	}
	entries := make([]Entry, 0, len(byThread))
	for _, e := range byThread {
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.Record.UpdatedAt.Compare(a.Record.UpdatedAt), cmp.Compare(a.Record.ID, b.Record.ID))
	})
	return entries
}

// Find returns the entry with a session's id, or with a thread.
func Find(entries []Entry, id string) (Entry, bool) {
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Record.ID == id || e.Record.Thread == id })
	if i < 0 {
		return Entry{}, false
	}
	return entries[i], true
}

// Board draws entries as a board of exited sessions, whose cards come in order of their newest.
func Board(entries []Entry) board.Snapshot {
	var places []board.Place
	var rows [][]*board.Session
	byDir, byPath := map[string]int{}, map[string]int{}
	for _, e := range entries {
		r := e.Record
		if _, known := byDir[r.Dir]; !known {
			place := placeOf(r.Dir)
			if _, known := byPath[place.Path]; !known {
				byPath[place.Path] = len(places)
				places, rows = append(places, place), append(rows, nil)
			}
			byDir[r.Dir] = byPath[place.Path]
		}
		rows[byDir[r.Dir]] = append(rows[byDir[r.Dir]], &board.Session{
			ID: r.ID, Provider: r.Provider, Thread: r.Thread, Machine: proc.Elsewhere(r.Machine), State: session.Exited,
			Title: r.Title, Preview: r.Preview, Model: r.Model, Usage: r.Usage, Since: r.UpdatedAt, UpdatedAt: r.UpdatedAt, Record: r,
			Past: true,
		})
	}
	cards := join.BlankCards(places)
	for i, card := range cards {
		card.Sessions = rows[i]
	}
	return board.Snapshot{Version: board.Version, Cards: cards, Past: true}
}

// placeOf keeps a folder that has gone from passing for the repository above it.
func placeOf(dir string) board.Place {
	if !disk.Stat(dir).Exists() {
		return board.Place{Path: dir}
	}
	return git.Find(dir).Place
}
