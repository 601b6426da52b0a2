package panes

import (
	"reflect"
	"slices"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/tmux"
)

const (
	// startTime is how long a newcomer is looked at in every check, and lookEvery how often after that.
	startTime = 15 * time.Second
	lookEvery = 3 * time.Second
)

// newcomer is an agent in a pane that has no session: it waits at a dialog before its first hook, or for its first prompt.
type newcomer struct {
	spec *provider.Spec
	info proc.Info
	// blank has what never changes. It is nil for an agent that can have no row, such as one with another home.
	blank *session.Record
	// row is nil while there is nothing to show.
	row      *session.Record
	lookedAt time.Time
}

// newcomers returns the rows of the agents whose panes hold none of the sessions.
func (b *Binder) newcomers(sessions []join.Observed, s *survey, check bool) (rows []join.Observed) {
	now := time.Now().UTC()
	known := b.arrivals
	b.arrivals = make(map[proc.Process]*newcomer, len(known))
	taken := b.takenBy(sessions)
	// A launcher starts before the process that will fire the hooks.
	for _, agent := range slices.Backward(b.census.agents) {
		if taken[agent.Process] {
			continue
		}
		n := known[agent.Process]
		if n == nil {
			n = b.meet(agent)
		}
		b.arrivals[agent.Process] = n
		if n.blank == nil || slices.ContainsFunc(n.blank.Above, func(p proc.Process) bool { return taken[p] }) {
			continue
		}
		if check && !proc.StillAlive(agent.Process) {
			n.blank = nil
			continue
		}
		o := join.Observed{Record: n.blank, Alive: true, Ancestors: n.blank.Above}
		bound := b.refresh(&o, s, check)
		if bound.Pane.ID == "" {
			continue
		}
		taken[bound.Root] = true
		n.look(provider.BoundSession{Observed: &o, Binding: &bound.Binding}, s, check, now)
		b.save(o.ID, bound)
		if n.row != nil && !n.lendTo(sessions, bound.Pane) && (len(n.row.Requests) > 0 || !n.mayShowOneOf(sessions)) {
			o.Record = n.row
			o.Pane = bound.Pane
			rows = append(rows, o)
		}
	}
	return rows
}

// takenBy returns the live sessions' processes, and the first processes of their panes.
func (b *Binder) takenBy(sessions []join.Observed) map[proc.Process]bool {
	taken := make(map[proc.Process]bool, 2*len(sessions))
	for i := range sessions {
		o := &sessions[i]
		if o.Stage != "" {
			continue
		}
		if !o.Shared {
			taken[o.Process] = true
		}
		if bound := b.bindings[o.ID]; o.Alive && o.Pane.ID != "" && bound != nil {
			taken[bound.Root] = true
		}
	}
	return taken
}

func (b *Binder) meet(agent join.Agent) *newcomer {
	n := &newcomer{spec: b.providers.Get(agent.Provider), info: agent.Info}
	if n.spec.Dialogs == nil {
		return n
	}
	environment := proc.Environment(agent.PID)
	home := n.spec.Home.Dir()
	if disk.Resolve(n.spec.Home.DirIn(environment)) != disk.Resolve(home) || b.providers.TaskOf(agent.PID) != "" {
		return n
	}
	origin := session.Origin{
		Provider: agent.Provider, Process: agent.Process, Machine: proc.Here(), Socket: tmux.ServerIn(environment).Socket, Home: home,
	}
	n.blank = &session.Record{ID: origin.SessionOf(""), Origin: origin, Above: b.providers.Ancestors(agent.Process)}
	return n
}

// look brings the row up to date with the pane, if that may have changed.
func (n *newcomer) look(s provider.BoundSession, survey *survey, check bool, now time.Time) {
	if s.Binding.At.IsZero() {
		// It is stored, since each reckoning of a start differs a little.
		s.Binding.At = proc.StartTime(n.info.Process).UTC()
	}
	began := s.Binding.At
	due := check && (now.Sub(began) < startTime || s.Dialog() != "" || now.Sub(n.lookedAt).Abs() >= lookEvery)
	if !n.lookedAt.IsZero() && (!due || !s.MayHaveDrawn(survey, n.lookedAt)) {
		return
	}
	n.lookedAt = now
	s.NoticeDialog(survey, n.spec.Dialogs, now)
	row := n.blank.Clone()
	row.StartedAt, row.UpdatedAt, row.TurnAt = began, began, began
	if n.spec.Unprompted != nil {
		row.Turn, row.Title = n.spec.Unprompted(n.info, s.PaneTitle(survey))
	}
	if info, _ := proc.Lookup(n.info.PID); s.Dialog() != "" && !info.Stopped {
		row.Turn = session.Idle
		row.Requests = []session.Request{dialogRequest(s.Dialog(), began)}
	}
	if row.Turn == "" {
		n.row = nil
		return
	}
	row.Dir = s.PaneDir(survey)
	if !reflect.DeepEqual(row, n.row) {
		n.row = row
	}
}

// mayShowOneOf reports whether a thread that has a row, and no known pane, may be the newcomer's.
func (n *newcomer) mayShowOneOf(sessions []join.Observed) bool {
	return slices.ContainsFunc(sessions, func(o join.Observed) bool {
		return o.Alive && o.Shared && o.Pane.ID == "" && o.Provider == n.spec.Name && o.Terminal && o.UpdatedAt.After(n.row.StartedAt)
	})
}

func dialogRequest(asks string, at time.Time) session.Request {
	return session.Request{ID: session.OwnDialog, State: session.Waiting, Text: asks, At: at}
}
