package hookrecv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

const (
	firstSweep = time.Second
	sweepEvery = time.Hour
)

// Receiver follows the state directory and the processes that it names.
type Receiver struct {
	// CheckEvery is how long anything that raises no file event can go unseen.
	CheckEvery time.Duration

	recorder   Recorder
	sessions   store.Mirror[session.Record]
	starts     store.Mirror[session.Record]
	dismissals store.Mirror[board.Dismissal]
	visits     store.Mirror[board.Visit]
	hosts      map[proc.Process]host
	// move is what MoveFile last held.
	move string
}

// host is what is known of a session's process.
type host struct {
	alive     bool
	ancestors []proc.Process
}

// NewReceiver returns a receiver that has read nothing yet.
func NewReceiver(s store.Store, providers provider.Set) *Receiver {
	return &Receiver{
		CheckEvery: time.Second,
		recorder:   Recorder{Store: s, Providers: providers},
		sessions:   store.Mirror[session.Record]{Dir: s.Dir(store.Sessions)},
		starts:     store.Mirror[session.Record]{Dir: s.Dir(store.Starts)},
		dismissals: store.Mirror[board.Dismissal]{Dir: s.Dir(store.Dismissed)},
		visits:     store.Mirror[board.Visit]{Dir: s.Dir(store.Visits)},
	}
}

// Check looks at everything and reports how it stands.
func (r *Receiver) Check() join.Facts {
	r.recorder.foldParked()
	r.sessions.Refresh()
	r.starts.Refresh()
	r.dismissals.Refresh()
	r.visits.Refresh()
	r.readMove()
	return r.facts(true)
}

// Run reports at once, then on each change and each check, until ctx ends.
func (r *Receiver) Run(ctx context.Context, out chan<- join.Facts) {
	watcher := disk.NewWatcher()
	defer watcher.Close()
	dirs := map[string]bool{r.sessions.Dir: true, r.starts.Dir: true, r.dismissals.Dir: true, r.visits.Dir: true}
	for dir := range dirs {
		_ = os.MkdirAll(dir, 0o700) // Without the folder there is no watch, and the check still works.
	}
	report := func(facts join.Facts) {
		select {
		case out <- facts:
		case <-ctx.Done():
		}
	}
	due := time.NewTimer(r.CheckEvery)
	check := func() {
		due.Reset(r.CheckEvery)
		watcher.Set(dirs)
		report(r.Check())
	}
	sweep := time.After(firstSweep)
	check()
	for {
		select {
		case <-ctx.Done():
			return
		case <-due.C:
			check()
		case e := <-watcher.Events:
			if r.reload(watcher.Drain(e)) {
				report(r.facts(false))
			}
		case now := <-sweep:
			Sweep(r.recorder.Store, now)
			r.recorder.Store.Prune(store.History, now, func(string) bool { return false })
			sweep = time.After(sweepEvery)
		}
	}
}

// reload reports whether any of the paths is a record.
func (r *Receiver) reload(paths map[string]bool) (news bool) {
	for path := range paths {
		isRecord := r.sessions.Reload(path) || r.starts.Reload(path) || r.dismissals.Reload(path) || r.visits.Reload(path)
		news = isRecord || path == r.MoveFile() && r.readMove() || news
	}
	return news
}

// MoveFile returns the file whose text is reported as Facts.Move.
func (r *Receiver) MoveFile() string { return filepath.Join(r.visits.Dir, "move") }

// readMove reports whether the file has changed. It is empty only while it is being written.
func (r *Receiver) readMove() bool {
	text, _ := os.ReadFile(r.MoveFile())
	if len(text) == 0 || string(text) == r.move {
		return false
	}
	r.move = string(text)
	return true
}

func (r *Receiver) facts(check bool) join.Facts {
	f := join.Facts{Check: check, Dismissed: map[string]board.Dismissal{}, Visits: map[board.Pane]board.Visit{}}
	f.Move = r.move
	records, faults := r.sessions.All()
	starts, _ := r.starts.All() // The agent has a row of its own soon.
	f.Sessions = r.observe(append(records, starts...), check)
	for _, fault := range faults {
		// A corrupt session record heals by itself.
		if !errors.Is(fault, store.ErrCorrupt) {
			f.Notices = append(f.Notices, fault.Error())
		}
	}
	visits, _ := r.visits.All()
	for _, v := range visits {
		f.Visits[v.Pane] = *v
	}
	dismissals, _ := r.dismissals.All()
	for _, d := range dismissals {
		f.Dismissed[d.ID] = *d
	}
	return f
}

// observe pairs each record with how its process stands.
func (r *Receiver) observe(records []*session.Record, check bool) []join.Observed {
	sessions := make([]join.Observed, len(records))
	hosts := make(map[proc.Process]host, len(records))
	for i, record := range records {
		o := join.Observed{Record: record, Hooked: record.Stage == "", Alive: !record.Ended, Elsewhere: proc.Elsewhere(record.Machine)}
		if record.Machine.HasRestarted() {
			// Its pid and its start may both have come round again.
			o.Alive, o.Ancestors = false, record.Above
		} else if o.Elsewhere == "" {
			h := r.lookUp(record, check)
			hosts[record.Process] = h
			o.Alive = o.Alive && h.alive
			o.Ancestors = h.ancestors
			if !h.alive {
				o.Ancestors = record.Above
			}
		}
		sessions[i] = o
	}
	r.hosts = hosts
	return sessions
}

func (r *Receiver) lookUp(record *session.Record, check bool) host {
	h, known := r.hosts[record.Process]
	if known {
		h.alive = h.alive && (!check || proc.StillAlive(record.Process))
		return h
	}
	h.alive = proc.Alive(record.Process)
	if h.alive && !record.Shared {
		h.ancestors = r.recorder.Providers.Ancestors(record.Process)
	}
	return h
}
