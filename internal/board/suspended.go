package board

// NoteSuspended is the note of a session whose process is stopped, and of its runs.
const NoteSuspended = "suspended"

// suspend shows that nothing in the session's process goes on. Delegated work has processes of its own.
func (s *Session) suspend() {
	s.State = Idle
	s.Note = NoteSuspended
	s.Since = s.UpdatedAt
	s.Preview = ""
	s.Subagents = halted(s.Subagents)
	for i, g := range s.Groups {
		if g.Source == SourceDelegated || g.Ended() {
			continue
		}
		run := *g
		run.State = Stopped
		run.Note = NoteSuspended
		run.Agents = halted(g.Agents)
		s.Groups[i] = &run
	}
}

// halted returns the agents with those stopped that run in their session's process. It changes none.
func halted(agents []*Agent) []*Agent {
	var all []*Agent
	for _, a := range agents {
		if a.State.Live() && a.Task == "" {
			a = new(*a)
			a.State = Stopped
		}
		all = append(all, a)
	}
	return all
}
