package stage

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
)

// checkEvery spares a test the second that a dashboard takes to notice what raises no event.
const checkEvery = 50 * time.Millisecond

// Board returns what a muster started just now would show.
func (s *Stage) Board() board.Snapshot { return feed.New(s.Store, all.Providers()).Once() }

// Watch starts a feed, as an open dashboard has, and returns a function that gives its newest snapshot.
// It is quicker than a dashboard to believe a request.
func (s *Stage) Watch() func() board.Snapshot {
	return s.Follow(feed.New(s.Store, all.Providers()).CheckEvery(checkEvery).DoubtFor(checkEvery), func(board.Snapshot) {})
}

// Follow runs a feed until the test ends, and gives its snapshots to each. It returns a function that gives the newest.
func (s *Stage) Follow(f *feed.Feed, each func(board.Snapshot)) func() board.Snapshot {
	var newest atomic.Pointer[board.Snapshot]
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- f.Run(ctx, func(b board.Snapshot) {
			each(b)
			newest.Store(&b)
		})
	}()
	s.T.Cleanup(func() {
		stop()
		s.Check(<-done)
	})
	s.Until("the first snapshot", func() bool { return newest.Load() != nil })
	return func() board.Snapshot { return *newest.Load() }
}

// Shows waits until a board has the given Outline.
func (s *Stage) Shows(b func() board.Snapshot, want string) {
	s.T.Helper()
	s.Settles(func() string {
		if got := Outline(b()); got != want {
			return "the board is\n\t" + got + "\nwant\n\t" + want
		}
		return ""
	})
}

// Outline writes a board's states on a line: "working {sub:done} [name:working a:done b:working] | idle".
func Outline(b board.Snapshot) string {
	agents := func(all []*board.Agent) (words []string) {
		for _, a := range all {
			words = append(words, a.Label+":"+string(a.State))
		}
		return words
	}
	var sessions []string
	for _, s := range b.Sessions() {
		text := string(s.State)
		if len(s.Subagents) > 0 {
			text += " {" + strings.Join(agents(s.Subagents), " ") + "}"
		}
		for _, w := range s.Groups {
			text += " [" + strings.Join(append([]string{w.Name + ":" + string(w.State)}, agents(w.Agents)...), " ") + "]"
		}
		sessions = append(sessions, text)
	}
	return strings.Join(sessions, " | ")
}

// PhaseTitles lists the titles of a group's phases.
func PhaseTitles(g *board.Group) []string {
	var titles []string
	for _, phase := range g.Phases {
		titles = append(titles, phase.Title)
	}
	return titles
}
