// Package attention is about where the user is looking: which finished agents
// they have yet to see, whom to take them to next, and when to tell them.
package attention

import (
	"errors"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/store"
	"muster/internal/tmux"
)

// Visits keeps track of visits without polling: while a pane holds something
// unseen, a tmux hook runs muster when the user gets there.
type Visits struct {
	Store store.Store
	// Muster is the binary for that hook to run.
	Muster string
	// Environment is what it runs with.
	Environment tmux.Environment
}

// Expect marks what has finished in front of the user as seen, and asks tmux to
// tell of visits to the other panes that hold something unseen.
func (v Visits) Expect(b board.Snapshot) error {
	var faults error
	looks := gaze{}
	awaited := map[board.Server][]string{}
	for _, s := range b.Sessions() {
		missed := s.Unseen || slices.ContainsFunc(s.Groups, func(w *board.Group) bool { return s.Missed(w.State, w.UpdatedAt) })
		if !missed || s.Visit.Awaited {
			continue
		}
		visit := board.Visit{Pane: s.Location(), At: s.Visit.At, Awaited: true}
		if looks.at(s) {
			visit.At, visit.Awaited = time.Now().UTC(), false
		} else {
			awaited[s.Server] = append(awaited[s.Server], s.Pane)
		}
		faults = errors.Join(faults, v.Store.SaveVisit(visit))
	}
	for server, panes := range awaited {
		faults = errors.Join(faults, tmux.Tmux{Socket: server.Socket}.AwaitVisits(v.Environment, v.Muster, panes))
	}
	return faults
}

// Arrived is what the hook runs.
func (v Visits) Arrived(t tmux.Tmux) error {
	panes, err := t.Visited()
	for _, pane := range panes {
		err = errors.Join(err, v.Store.SaveVisit(board.Visit{Pane: pane, At: time.Now().UTC()}))
	}
	return err
}

// gaze asks each server at most once what its clients are looking at.
type gaze map[string][]tmux.Client

func (g gaze) clients(socket string) []tmux.Client {
	if _, asked := g[socket]; !asked {
		g[socket], _ = tmux.Tmux{Socket: socket}.Clients() // A server that cannot say has nobody looking.
	}
	return g[socket]
}

func (g gaze) at(s *board.Session) bool {
	return s.Pane != "" && slices.ContainsFunc(g.clients(s.Server.Socket), func(c tmux.Client) bool { return c.Pane == s.Pane })
}
