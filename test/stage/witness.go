package stage

import (
	"slices"
	"sync"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/internal/session"
)

// Witness is an open dashboard that waits as long as a real one to be sure of a request, and remembers every state that it has shown.
type Witness struct {
	// Board gives the newest snapshot.
	Board func() board.Snapshot

	mutex sync.Mutex
	shown []session.State
}

// Witness starts one.
func (s *Stage) Witness() *Witness {
	w := &Witness{}
	w.Board = s.Follow(feed.New(s.Store, all.Providers()).CheckEvery(checkEvery), w.note)
	return w
}

func (w *Witness) note(b board.Snapshot) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, session := range b.Sessions() {
		w.shown = append(w.shown, session.State)
		agents := slices.Clone(session.Subagents)
		for _, group := range session.Groups {
			w.shown = append(w.shown, group.State)
			agents = append(agents, group.Agents...)
		}
		for _, agent := range agents {
			w.shown = append(w.shown, agent.State)
		}
	}
}

// Shown returns the states that any row has had since the last call.
func (w *Witness) Shown() []session.State {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	shown := w.shown
	w.shown = nil
	return shown
}

// watchFor returns the open dashboard of a recording's replay, and a check for the `never` of each truth line.
func (s *Stage) watchFor(path string) (live func() board.Snapshot, checkNever func(truth Line)) {
	lines := readRecording(s.T, path, s.Home, s.Repo)
	if !slices.ContainsFunc(lines, func(l Line) bool { return len(l.Never) > 0 }) {
		return s.Watch(), func(Line) {}
	}
	w := s.Witness()
	return w.Board, func(truth Line) {
		for _, state := range w.Shown() {
			if slices.Contains(truth.Never, state) {
				s.T.Fatalf("%s: a row was %s for a moment", truth.Note, state)
			}
		}
	}
}
