package attention

import (
	"errors"
	"maps"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/tmux"
)

const marksLockWait = 3 * time.Second

// Marker keeps the window option @muster at each window's most urgent mark, until the window is visited.
type Marker struct {
	Visits
	// Mark returns the character for a state.
	Mark func(session.State) string

	// last is what the last snapshot called for. It is nil before the first.
	last map[board.Pane]call
	// callers are the sessions that last was made of.
	callers []*board.Session
}

// call is why a pane wants the user.
type call struct {
	Pane  board.Pane    `json:"pane"`
	State session.State `json:"state"`
	Event string        `json:"event"`
}

// marked is the calls that tmux has been told of. One that a visit has cleared stays here, so that it is not marked again.
type marked struct {
	Calls []call `json:"calls"`
}

// byUrgency lists the states that have a mark.
func byUrgency() []session.State {
	return []session.State{session.Blocked, session.Waiting, session.Failed, session.Done}
}

func callsOf(callers []*board.Session) map[board.Pane]call {
	calls := map[board.Pane]call{}
	for _, s := range slices.Backward(callers) {
		if state, _ := s.Standing(); s.Pane != "" {
			calls[s.Location()] = call{s.Location(), state, standingEvent(s)}
		}
	}
	return calls
}

// Update tells tmux what has changed since any muster last did. It starts no process if nothing has.
func (m *Marker) Update(b board.Snapshot) error {
	callers := b.Callers()
	if m.last != nil && slices.Equal(callers, m.callers) {
		return nil
	}
	calls := callsOf(callers)
	if m.last != nil && maps.Equal(calls, m.last) {
		m.callers = callers
		return nil
	}
	unlock, err := m.Store.Lock(store.MarksLock, marksLockWait)
	if err != nil {
		return err
	}
	defer unlock()
	m.last, m.callers = calls, callers
	path := m.Store.Path(store.Alerts, store.Key(proc.Here().Key()+" marks"))
	var before marked
	if stored, err := store.Read[marked](path); err == nil {
		before = *stored
	}
	changes := m.changes(before.Calls, calls)
	if len(changes) == 0 {
		return nil
	}
	var order []string
	for _, state := range byUrgency() {
		order = append(order, m.Mark(state))
	}
	for server, marks := range changes {
		err = errors.Join(err, tmux.MarkWindows(server, m.Environment, m.Muster, marks, order))
	}
	return errors.Join(err, store.Write(m.Store, path, &marked{slices.Collect(maps.Values(calls))}))
}

// changes returns the new mark of each pane whose call has changed, by server. It is "" for a call that is over.
func (m *Marker) changes(before []call, now map[board.Pane]call) map[board.TmuxServer]map[string]string {
	changes := map[board.TmuxServer]map[string]string{}
	note := func(pane board.Pane, mark string) {
		if changes[pane.Server] == nil {
			changes[pane.Server] = map[string]string{}
		}
		changes[pane.Server][pane.ID] = mark
	}
	for _, old := range before {
		if now[old.Pane] != old {
			note(old.Pane, "")
		}
	}
	for pane, c := range now {
		if !slices.Contains(before, c) {
			note(pane, m.Mark(c.State))
		}
	}
	return changes
}
