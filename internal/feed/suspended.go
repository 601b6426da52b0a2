package feed

import (
	"muster/internal/join"
	"muster/internal/proc"
)

// suspension is whether a session's process was stopped, at a count of the session's readings.
type suspension struct {
	stopped  bool
	readings int
}

// markSuspended marks the sessions whose process is stopped. That raises no event, so it is asked again
// in each periodic check that has read the session's files.
func (f *Feed) markSuspended(facts join.Facts) {
	known := f.suspensions
	if facts.Check || known == nil {
		f.suspensions = make(map[string]suspension, len(known))
	}
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if !o.Alive || o.Elsewhere != "" {
			continue
		}
		last, asked := known[o.ID]
		if !asked || facts.Check && (last.stopped || last.readings != o.Readings) {
			info, _ := proc.Lookup(o.Process.PID)
			last = suspension{info.Stopped, o.Readings}
		}
		f.suspensions[o.ID] = last
		o.Suspended = last.stopped
	}
}
