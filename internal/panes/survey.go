package panes

import (
	"cmp"
	"errors"
	"slices"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/tmux"
)

// survey implements provider.Survey for one pass.
type survey struct {
	providers provider.Set
	// listings are by socket.
	listings  map[string]listing
	processes []proc.Info
}

type listing struct {
	panes []tmux.Pane
	fault error
}

func (s *survey) Panes(o *join.Observed) ([]tmux.Pane, error) {
	return s.on(cmp.Or(o.Socket, tmux.Enclosing().Socket))
}

func (s *survey) on(socket string) ([]tmux.Pane, error) {
	if known, asked := s.listings[socket]; asked {
		return known.panes, known.fault
	}
	panes, err := tmux.Tmux{Socket: socket}.Panes()
	if errors.Is(err, tmux.ErrNoServer) {
		err = nil
	}
	if s.listings == nil {
		s.listings = map[string]listing{}
	}
	s.listings[socket] = listing{panes, err}
	return panes, err
}

func (s *survey) PaneAbove(panes []tmux.Pane, p proc.Process) (tmux.Pane, proc.Process, bool) {
	return paneOf(panes, append([]proc.Process{p}, s.providers.Ancestors(p)...))
}

// paneOf returns the pane whose first process comes first in a lineage, and that process.
func paneOf(panes []tmux.Pane, lineage []proc.Process) (tmux.Pane, proc.Process, bool) {
	for _, p := range lineage {
		if i := slices.IndexFunc(panes, func(pane tmux.Pane) bool { return pane.PID == p.PID }); i >= 0 {
			return panes[i], p, true
		}
	}
	return tmux.Pane{}, proc.Process{}, false
}

func (s *survey) Capture(pane board.Pane) (screen, title string) {
	screen, title, _ = tmux.Tmux{Socket: pane.Server.Socket}.Capture(pane.ID) // A pane that has gone shows nothing.
	return screen, title
}

func (s *survey) Clients(name session.Provider) []proc.Info {
	if s.processes == nil {
		s.processes = proc.All()
	}
	var clients []proc.Info
	for _, process := range s.processes {
		if provider.Named(name, process) && !s.providers.Serves(process) {
			clients = append(clients, process)
		}
	}
	return clients
}

// fault returns the complaint of a server that could not say.
func (s *survey) fault() error {
	for _, l := range s.listings {
		if l.fault != nil {
			return l.fault
		}
	}
	return nil
}
