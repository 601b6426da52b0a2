package feed

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"muster/indexer"
	"muster/internal/board"
	"muster/internal/store"
	"muster/internal/vigil"
)

const (
	// checksBeforeLull outlasts every wait that follows an event, such as for files to settle or a thread to be named.
	checksBeforeLull = 17
	// checksUnderVigil is how many of those follow the start of the watches. They read every resting
	// session once more, for what changed before.
	checksUnderVigil = int(indexer.RestingEvery/time.Second) + 1
	// checksPerLook is how many checks' time passes between looks for a suspended process, of which the system tells nobody.
	checksPerLook = 3
	// looksPerPause bounds what only time or an unknown process brings: a row that expires, a notice of missing hooks.
	looksPerPause = 3
)

// lull spares a board at rest its periodic checks, for as long as the system vouches that they would find nothing.
// Any change or exit brings a check at once.
type lull struct {
	// The receiver's goroutine calls pause, and the publisher's the rest.
	mu sync.Mutex
	// calm counts the checks in a row that found the board at rest and as it was.
	calm  int
	vigil *vigil.Vigil
	// proven means that the checks since the vigil began have looked at everything, and found nothing.
	proven bool
}

// pause returns nil if the check that is due must take place. Otherwise the channel closes when one must.
func (l *lull) pause(checkEvery time.Duration) <-chan struct{} {
	v := l.undisturbed()
	if v == nil {
		return nil
	}
	over := make(chan struct{})
	go func() {
		defer close(over)
		for range looksPerPause {
			v.Await(checksPerLook * checkEvery)
			if l.undisturbed() != v {
				return
			}
		}
	}()
	return over
}

// undisturbed returns the vigil, if it can stand in for the checks.
func (l *lull) undisturbed() *vigil.Vigil {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.vigil != nil && l.vigil.Disturbed() {
		l.reset()
	}
	if !l.proven {
		return nil
	}
	return l.vigil
}

// noteCalm counts a check that found nothing. keep begins the vigil, once that is due.
func (l *lull) noteCalm(keep func() (*vigil.Vigil, error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calm++
	switch l.calm % checksBeforeLull {
	case checksBeforeLull - checksUnderVigil:
		if l.vigil == nil {
			l.vigil, _ = keep() // Without one, every check takes place.
		}
	case 0:
		l.proven = l.vigil != nil
	}
}

// end brings back every check.
func (l *lull) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reset()
}

func (l *lull) reset() {
	if l.vigil != nil {
		go l.vigil.Close() // The kernel takes milliseconds over it, and a change is on its way to the screen.
	}
	l.vigil = nil
	l.calm = 0
	l.proven = false
}

// judgeLull follows each report of facts.
func (f *Feed) judgeLull() {
	if f.facts.Check && f.atRest() {
		f.lull.noteCalm(f.keepVigil)
	} else {
		f.lull.end()
	}
}

// atRest reports whether nothing is under way, and a check has only files and known processes to look at.
func (f *Feed) atRest() bool {
	if f.binder.surveyed {
		return false
	}
	for i := range f.facts.Sessions {
		o := &f.facts.Sessions[i]
		seeksItsPane := o.Shared && o.Client.PID == 0
		if o.Alive && (seeksItsPane || o.Elsewhere != "") {
			return false
		}
	}
	for row := range f.local.Subjects() {
		if row.State().Live() {
			return false
		}
	}
	return true
}

// keepVigil watches all that a check of a board at rest looks at.
func (f *Feed) keepVigil() (*vigil.Vigil, error) {
	var paths []string
	var leads, processes []board.Process
	for _, area := range []store.Area{store.Sessions, store.Pending, store.Dismissed, store.Visits, store.Figures} {
		paths = append(paths, f.binder.store.Dir(area))
	}
	for path, watched := range f.facts.Watched {
		if watched {
			paths = append(paths, path)
		}
	}
	for _, checkout := range f.checkouts {
		paths = append(paths, checkout.Files()...)
	}
	for i := range f.facts.Sessions {
		o := &f.facts.Sessions[i]
		if o.Alive {
			leads = append(leads, o.Process)
			paths = append(paths, absolute(o.Home, o.Transcript())...)
			for _, subagent := range o.Subagents {
				paths = append(paths, absolute(subagent.Transcript)...)
			}
		}
	}
	for _, bound := range f.binder.bindings {
		processes = append(processes, bound.Root, bound.Client)
	}
	return vigil.Keep(paths, append(processes, leads...), leads)
}

// absolute leaves out the paths that a session has not named.
func absolute(paths ...string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}
