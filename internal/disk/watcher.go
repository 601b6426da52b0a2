package disk

import (
	"time"

	"github.com/fsnotify/fsnotify"
)

// Watcher gives early word of changes. It is only ever a hint: when the system
// has no watches left it stays silent, and the caller's periodic check finds
// the same changes later. One goroutine owns it.
type Watcher struct {
	Events  <-chan fsnotify.Event
	inner   *fsnotify.Watcher
	watched map[string]bool
}

// NewWatcher returns a watcher of nothing yet.
func NewWatcher() *Watcher {
	inner, err := fsnotify.NewBufferedWatcher(64)
	if err != nil {
		return &Watcher{}
	}
	go func() {
		// An error is a lost event, which the periodic check makes good.
		for open := true; open; {
			_, open = <-inner.Errors
		}
	}()
	return &Watcher{Events: inner.Events, inner: inner, watched: map[string]bool{}}
}

// Set makes paths the watched ones, and reports whether any watch is new. What
// changed just before such a watch began has raised no event.
func (w *Watcher) Set(paths map[string]bool) (added bool) {
	if w.inner == nil {
		return false
	}
	for path := range w.watched {
		if !paths[path] {
			w.forget(path)
		}
	}
	for path, wanted := range paths {
		if wanted && !w.watched[path] && w.inner.Add(path) == nil {
			w.watched[path] = true
			added = true
		}
	}
	return added
}

// Drain returns the path of first and of every event queued behind it.
func (w *Watcher) Drain(first fsnotify.Event) map[string]bool {
	paths := map[string]bool{}
	for e := first; ; e = <-w.Events {
		paths[e.Name] = true
		if e.Has(fsnotify.Remove|fsnotify.Rename) && w.watched[e.Name] {
			// The watch went with the file; Set will watch its successor.
			w.forget(e.Name)
		}
		if len(w.Events) == 0 {
			return paths
		}
	}
}

func (w *Watcher) forget(path string) {
	delete(w.watched, path)
	_ = w.inner.Remove(path) // The watch may have ended by itself.
}

// Close ends every watch.
func (w *Watcher) Close() error {
	if w.inner == nil {
		return nil
	}
	return w.inner.Close()
}

// Settled reports whether something ended long enough ago that its files have stopped changing.
func Settled(ended time.Time) bool { return time.Since(ended).Abs() > 10*time.Second }
