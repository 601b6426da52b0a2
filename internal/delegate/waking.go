package delegate

import (
	"os"
)

// expect has a caller woken when a task ends, unless it is a task itself.
func (s Service) expect(c Caller, ids ...string) {
	if c.depth == 0 {
		s.LogWakeFault(s.Waker().Expect(c.Parent, ids...))
	}
}

// Told notes the endings in a report that a caller is being given, so that it is not woken for them.
func (s Service) Told(c Caller, report Report) {
	if c.depth == 0 {
		s.LogWakeFault(s.Waker().Told(c.Thread, report.endedTasks()...))
	}
}

// HoldMessages keeps a caller from being woken until release, since the reply to its call may say the same.
func (s Service) HoldMessages(c Caller) (release func()) {
	if c.depth > 0 || !s.Waker().Wakes(c.Provider) {
		return func() {}
	}
	end, err := s.Waker().Hold(c.Thread)
	s.LogWakeFault(err)
	return func() { s.LogWakeFault(end()) }
}

// Printed notes that a command has printed a report. Only an agent above the command has been told by that.
func (s Service) Printed(thread string, report Report) {
	if _, _, found := s.Providers.NearestAgent(os.Getppid(), s.Store); !found {
		return
	}
	if c, err := s.CommandCaller(thread); err == nil {
		s.Told(c, report)
	}
}
