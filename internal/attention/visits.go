// Package attention is about where the user is looking: which finished agents
// they have yet to see, whom to take them to next, and when to tell them.
//
// Visits records what has been seen, a Jumper serves `muster next`, and an Alerter
// is given each snapshot and announces what is new in it. A Marker keeps the windows'
// marks. An Announcer does the work of both when no dashboard does.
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
	clients := clientCache{}
	awaited := map[board.TmuxServer][]string{}
	for _, s := range b.Sessions() {
		if s.Pane == "" || !s.HoldsUnseen() || s.Visit.Awaited {
			continue
		}
		visit := board.Visit{Pane: s.Location(), At: s.Visit.At, Awaited: true}
		if clients.lookingAt(s) {
			visit.At = time.Now().UTC()
			visit.Awaited = false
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
		err = errors.Join(err, v.markSeen(pane))
	}
	return err
}

// Visit focuses a pane, which makes what it holds seen.
func (v Visits) Visit(pane board.Pane, asker tmux.Asker) error {
	if err := tmux.Focus(pane, asker); err != nil {
		return err
	}
	_ = v.markSeen(pane) // The jump has worked; at worst a row stays unseen.
	return nil
}

// MarkSeen records visits to panes, or to sessions' pages, without going there.
func (v Visits) MarkSeen(visits []board.Visit) error {
	var faults error
	bySocket := map[string][]string{}
	for _, visit := range visits {
		faults = errors.Join(faults, v.Store.SaveVisit(visit))
		if socket := visit.Pane.Server.Socket; socket != "" {
			bySocket[socket] = append(bySocket[socket], visit.Pane.ID)
		}
	}
	for socket, ids := range bySocket {
		_ = tmux.Tmux{Socket: socket}.StopAwaiting(ids) // The next real visit does it too.
	}
	return faults
}

func (v Visits) markSeen(pane board.Pane) error {
	return v.Store.SaveVisit(board.Visit{Pane: pane, At: time.Now().UTC()})
}

// clientCache asks each server, by its socket, at most once for its clients.
type clientCache map[string][]tmux.Client

func (c clientCache) of(socket string) []tmux.Client {
	if _, asked := c[socket]; !asked {
		c[socket], _ = tmux.Tmux{Socket: socket}.Clients() // A server that cannot say has nobody looking.
	}
	return c[socket]
}

// lookingAt reports whether the session is on show in a terminal that has the focus.
func (c clientCache) lookingAt(s *board.Session) bool {
	showsPane := func(client tmux.Client) bool { return client.Pane == s.Pane && client.HasFocus() }
	return s.Pane != "" && !s.Behind && slices.ContainsFunc(c.of(s.Server.Socket), showsPane)
}
