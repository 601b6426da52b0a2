package hookrecv

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/history"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/transcript"
)

// maxAbove is more than the launchers and shells between any agent and its pane.
const maxAbove = 8

// Recorder folds events into the records of a state directory.
type Recorder struct {
	Store     store.Store
	Providers provider.Set
	// Announce, if set, is given the id of a session whose events may call for an alert.
	Announce func(id string) error
}

// delivery is what one hook brought.
type delivery struct {
	Origin session.Origin  `json:"origin"`
	Events []session.Event `json:"events"`
}

func (r Recorder) provider(name session.Provider) (*provider.Spec, error) {
	p, known := r.Providers.Find(name)
	if !known {
		return nil, fmt.Errorf("unknown provider %q", name)
	}
	return p, nil
}

// Events returns the events in a payload that came at a time.
func (r Recorder) Events(origin session.Origin, payload []byte, at time.Time) ([]session.Event, error) {
	p, err := r.provider(origin.Provider)
	if err != nil {
		return nil, err
	}
	events, err := p.Events(payload, origin)
	if err != nil {
		return nil, fmt.Errorf("%s payload: %w", origin.Provider, err)
	}
	for i := range events {
		events[i].At = at
	}
	return events, nil
}

// Record folds events into their sessions' records. If other processes hold the
// records for longer than wait, the events are parked for whoever holds them next.
func (r Recorder) Record(origin session.Origin, events []session.Event, wait time.Duration) error {
	if !origin.Shared {
		return r.recordSession(origin, events, wait)
	}
	byThread := map[string][]session.Event{}
	for _, e := range events {
		// What concerns no thread is the server's own news, and the server has no row.
		if e.Thread != "" {
			byThread[e.Thread] = append(byThread[e.Thread], e)
		}
	}
	var faults error
	for _, own := range byThread {
		faults = errors.Join(faults, r.recordSession(origin, own, wait/time.Duration(len(byThread))))
	}
	return faults
}

func (r Recorder) recordSession(origin session.Origin, events []session.Event, wait time.Duration) error {
	first := events[0]
	id := origin.SessionOf(first.Thread)
	d := &delivery{origin, events}
	unlock, err := r.Store.Lock(id, wait)
	if errors.Is(err, store.ErrBusy) {
		name := fmt.Sprintf("%s.%020d-%d", id, first.At.UnixNano(), os.Getpid())
		err = store.Write(r.Store, r.Store.Path(store.Pending, name), d)
		if err == nil && mayBeNews(events) {
			err = r.announce(origin, id)
		}
		return err
	} else if err != nil {
		return err
	}
	// A generic program has no opening event.
	opens := first.Kind == session.Opened || first.Kind == stated && !disk.Stat(r.Store.Path(store.Sessions, id)).Exists()
	news, err := r.fold(id, d)
	unlock()
	if news {
		err = errors.Join(err, r.announce(origin, id))
	}
	if opens {
		Sweep(r.Store, first.At)
	}
	return err
}

// fold applies the parked deliveries and the fresh ones, in order, and reports whether
// they changed the record's gist. The caller holds the lock.
func (r Recorder) fold(id string, fresh ...*delivery) (news bool, faults error) {
	deliveries, parkedPaths := r.parked(id)
	deliveries = append(deliveries, fresh...)
	slices.SortStableFunc(deliveries, func(a, b *delivery) int { return a.Events[0].At.Compare(b.Events[0].At) })
	err := store.Update(r.Store, r.Store.Path(store.Sessions, id), func(record *session.Record) {
		before := gistOf(record)
		for _, d := range deliveries {
			faults = errors.Join(faults, r.apply(record, id, d))
		}
		news = gistOf(record).isNewsAfter(before)
	})
	if err != nil {
		return false, err
	}
	for _, path := range parkedPaths {
		faults = errors.Join(faults, os.Remove(path))
	}
	return news, faults
}

func (r Recorder) apply(record *session.Record, id string, d *delivery) error {
	fold, err := r.folderOf(d)
	if err != nil {
		return err
	}
	if record.ID == "" && !d.Origin.Shared {
		above := r.Providers.Ancestors(d.Origin.Process)
		record.Above = above[:min(len(above), maxAbove)]
		record.Limits = r.Providers.Get(d.Origin.Provider).Limits.In(proc.Args(d.Origin.Process.PID))
	}
	record.ID = id
	record.Origin = d.Origin
	for _, e := range d.Events {
		if e.Kind == session.Cleared && record.Thread != "" {
			err = ledger.Continue(r.Store, record.Thread, e.Thread)
		}
		if e.ForkedFrom != "" {
			record.ForkedFrom = e.ForkedFrom
			err = ledger.Continue(r.Store, e.ForkedFrom, e.Thread)
		}
		if e.Thread != "" && e.Thread != record.Thread && e.Agent == "" && e.Title == "" {
			e.Title = history.Title(r.Store, e.Thread)
		}
		fold(record, e)
	}
	return err
}

// folderOf returns what adds a delivery's events to a record.
func (r Recorder) folderOf(d *delivery) (func(*session.Record, session.Event), error) {
	if d.Events[0].Kind == stated {
		return foldStatement, nil
	}
	p, err := r.provider(d.Origin.Provider)
	return func(record *session.Record, e session.Event) { p.Apply(record, e) }, err
}

// parked returns a session's parked deliveries, and the paths of all, readable or not.
func (r Recorder) parked(id string) (deliveries []*delivery, paths []string) {
	for _, name := range store.Names(r.Store.Dir(store.Pending)) {
		if parkedFor(name) != id {
			continue
		}
		path := r.Store.Path(store.Pending, name)
		if d, err := store.Read[delivery](path); err == nil && len(d.Events) > 0 {
			deliveries = append(deliveries, d)
		}
		paths = append(paths, path)
	}
	return deliveries, paths
}

// foldParked takes up the deliveries that no later hook came for.
func (r Recorder) foldParked() {
	done := map[string]bool{}
	for _, name := range store.Names(r.Store.Dir(store.Pending)) {
		id := parkedFor(name)
		if done[id] {
			continue
		}
		done[id] = true
		unlock, err := r.Store.Lock(id, 0)
		if err != nil {
			// Whoever holds the lock is about to do this.
			continue
		}
		if _, err := r.fold(id); err != nil {
			r.Store.LogFault(err)
		}
		unlock()
	}
}

// parkedFor returns the session that a parked delivery's name is for.
func parkedFor(name string) string {
	id, _, _ := strings.Cut(name, ".")
	return id
}

// Transcribe adds a payload to the transcripts that are kept for an agent with none of its own.
// It comes before the record changes, so that whoever sees a request there finds it whole here.
func (r Recorder) Transcribe(name session.Provider, payload []byte, at time.Time) error {
	reportOf := r.Providers.Get(name).Report
	if reportOf == nil {
		return nil
	}
	var faults error
	for thread, entries := range reportOf(payload) {
		for i := range entries {
			entries[i].At = cmp.Or(entries[i].At, at)
		}
		faults = errors.Join(faults, transcript.Append(r.Store.Transcript(thread), entries))
	}
	return faults
}
