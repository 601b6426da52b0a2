package hookrecv

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/homes"
	"muster/internal/store"
)

// delivery is what one hook brought.
type delivery struct {
	Origin Origin        `json:"origin"`
	Events []board.Event `json:"events"`
}

// Record folds events into their session's record. If another process holds
// the record for longer than wait, they are parked for whoever holds it next.
func Record(s store.Store, origin Origin, events []board.Event, wait time.Duration) error {
	for i, e := range events {
		if e.Kind == board.Asked && origin.Provider == board.Claude {
			events[i].Early = !claudeWaits(origin)
		}
	}
	id := origin.session(events[0])
	d := &delivery{origin, events}
	unlock, err := s.Lock(id, wait)
	if errors.Is(err, store.ErrBusy) {
		name := fmt.Sprintf("%s.%020d-%d", id, events[0].At.UnixNano(), os.Getpid())
		return store.Write(s, s.Path(store.Pending, name), d)
	} else if err != nil {
		return err
	}
	err = fold(s, id, d)
	unlock()
	if events[0].Kind == board.Opened {
		Sweep(s, events[0].At)
	}
	return err
}

// fold applies the parked deliveries and then the fresh ones. The caller holds the lock.
func fold(s store.Store, id string, fresh ...*delivery) error {
	var parked []string
	var all []*delivery
	for _, name := range store.Names(s.Dir(store.Pending)) {
		if parkedFor(name) != id {
			continue
		}
		path := s.Path(store.Pending, name)
		if d, err := store.Read[delivery](path); err == nil && len(d.Events) > 0 {
			all = append(all, d)
		}
		parked = append(parked, path)
	}
	all = append(all, fresh...)
	slices.SortStableFunc(all, func(a, b *delivery) int { return a.Events[0].At.Compare(b.Events[0].At) })
	var linkErr error
	err := store.Update(s, s.Path(store.Sessions, id), func(r *board.Record) {
		for _, d := range all {
			r.ID, r.Provider, r.Process = id, d.Origin.Provider, d.Origin.Process
			r.Machine = d.Origin.Machine
			r.Shared, r.Socket, r.Home = d.Origin.Shared, d.Origin.Socket, d.Origin.Home
			for _, e := range d.Events {
				if e.Kind == board.Switched && !e.Peer && r.Thread != "" {
					linkErr = s.Continue(r.Thread, e.Thread)
				}
				r.Apply(e)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, path := range parked {
		err = errors.Join(err, os.Remove(path))
	}
	return errors.Join(err, linkErr)
}

// foldParked takes up the deliveries that no later hook came for.
func foldParked(s store.Store) {
	done := map[string]bool{}
	for _, name := range store.Names(s.Dir(store.Pending)) {
		id := parkedFor(name)
		if done[id] {
			continue
		}
		done[id] = true
		// Whoever holds the lock is about to do this.
		if unlock, err := s.Lock(id, 0); err == nil {
			if err := fold(s, id); err != nil {
				s.LogFault(err)
			}
			unlock()
		}
	}
}

// parkedFor returns the session that a parked delivery's name is for.
func parkedFor(name string) string {
	id, _, _ := strings.Cut(name, ".")
	return id
}

func claudeWaits(origin Origin) bool {
	file, _ := homes.ClaudeSession(origin.Home, origin.Process)
	return file.Status().State.NeedsUser()
}
