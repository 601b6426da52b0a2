package wake

import (
	"context"
	"os"
	"time"

	"github.com/fsnotify/fsnotify"

	"muster/internal/disk"
)

// endings gives early word that some task has ended.
type endings struct {
	dir string
	// watcher is nil unless they are heeded. A user has few inotify instances, and the agents need theirs.
	watcher *disk.Watcher
}

// heed makes the next ending cut await short.
func (e *endings) heed() {
	if e.watcher == nil {
		e.watcher = disk.NewWatcher()
	}
	_ = os.MkdirAll(e.dir, 0o700) // Without the watch, the next look finds the ending.
	e.watcher.Set(map[string]bool{e.dir: true})
}

// ignore undoes heed.
func (e *endings) ignore() {
	if e.watcher != nil {
		_ = e.watcher.Close() // Nothing was written.
		e.watcher = nil
	}
}

// await returns at an ending, or after a while. It reports false once ctx has ended.
func (e *endings) await(ctx context.Context, longest time.Duration) bool {
	var events <-chan fsnotify.Event
	if e.watcher != nil {
		events = e.watcher.Events
	}
	select {
	case <-ctx.Done():
		return false
	case first := <-events:
		e.watcher.Drain(first)
	case <-time.After(longest):
	}
	return true
}
