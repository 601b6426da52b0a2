package feed

import (
	"muster/internal/board"
	"muster/internal/proc"
)

// markSuspended marks the sessions whose process is stopped. That raises no event, so each periodic check asks again.
func (f *Feed) markSuspended(facts board.Facts) {
	if facts.Check || f.stopped == nil {
		f.stopped = make(map[board.Process]bool, len(f.stopped))
	}
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if !o.Alive || o.Elsewhere != "" {
			continue
		}
		stopped, known := f.stopped[o.Process]
		if !known {
			info, _ := proc.Lookup(o.Process.PID)
			stopped = info.Stopped
			f.stopped[o.Process] = stopped
		}
		o.Suspended = stopped
	}
}
