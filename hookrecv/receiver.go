package hookrecv

import (
	"context"
	"errors"
	"os"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/store"
)

const (
	// checkEvery is how long anything that raises no file event can go unseen.
	checkEvery = time.Second
	sweepEvery = time.Hour
)

// Receiver follows the state directory and the processes that it names.
type Receiver struct {
	store      store.Store
	sessions   store.Folder[board.Record]
	dismissals store.Folder[board.Dismissal]
	visits     store.Folder[board.Visit]
	hosts      map[board.Process]host
}

type host struct {
	alive     bool
	ancestors []board.Process
}

// NewReceiver returns a receiver that has read nothing yet.
func NewReceiver(s store.Store) *Receiver {
	return &Receiver{
		store:      s,
		sessions:   store.Folder[board.Record]{Dir: s.Dir(store.Sessions)},
		dismissals: store.Folder[board.Dismissal]{Dir: s.Dir(store.Dismissed)},
		visits:     store.Folder[board.Visit]{Dir: s.Dir(store.Visits)},
	}
}

// Check looks at everything and reports how it stands.
func (r *Receiver) Check() board.Facts {
	foldParked(r.store)
	r.sessions.Refresh()
	r.dismissals.Refresh()
	r.visits.Refresh()
	return r.facts(true)
}

// Run reports at once, then on each change and every second, until ctx ends.
func (r *Receiver) Run(ctx context.Context, out chan<- board.Facts) {
	watcher := disk.NewWatcher()
	defer watcher.Close()
	dirs := map[string]bool{r.sessions.Dir: true, r.dismissals.Dir: true, r.visits.Dir: true}
	for dir := range dirs {
		_ = os.MkdirAll(dir, 0o700) // Without the folder there is no watch, and the check still works.
	}
	watcher.Set(dirs)
	check, sweep := time.NewTicker(checkEvery), time.NewTimer(checkEvery)
	defer check.Stop()
	defer sweep.Stop()
	facts, news := r.Check(), true
	for {
		if news {
			select {
			case out <- facts:
			case <-ctx.Done():
				return
			}
		}
		news = false
		select {
		case <-ctx.Done():
			return
		case <-check.C:
			watcher.Set(dirs)
			facts, news = r.Check(), true
		case e := <-watcher.Events:
			for path := range watcher.Drain(e) {
				news = r.sessions.Reload(path) || r.dismissals.Reload(path) || r.visits.Reload(path) || news
			}
			facts = r.facts(false)
		case now := <-sweep.C:
			Sweep(r.store, now)
			sweep.Reset(sweepEvery)
		}
	}
}

func (r *Receiver) facts(check bool) board.Facts {
	f := board.Facts{Check: check, Dismissed: map[board.Dismissal]bool{}, Visits: map[board.Pane]board.Visit{}}
	records, faults := r.sessions.All()
	hosts := make(map[board.Process]host, len(records))
	for _, record := range records {
		if elsewhere := proc.Elsewhere(record.Machine); elsewhere != "" {
			f.Sessions = append(f.Sessions, board.Observed{Record: record, Hooked: true, Alive: !record.Ended, Elsewhere: elsewhere})
			continue
		}
		h, known := r.hosts[record.Process]
		if !known {
			h.alive = proc.Alive(record.Process)
		} else if check && h.alive {
			h.alive = proc.StillAlive(record.Process)
		}
		if !known && h.alive && !record.Shared {
			h.ancestors = proc.Ancestors(record.Process)
		}
		hosts[record.Process] = h
		f.Sessions = append(f.Sessions, board.Observed{Record: record, Hooked: true, Alive: h.alive && !record.Ended, Ancestors: h.ancestors})
	}
	r.hosts = hosts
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
		f.Dismissed[*d] = true
	}
	return f
}
