package claude

import (
	"slices"

	"muster/internal/lenient"
	"muster/internal/session"
)

// waits remembers the subagents whose stop was not their end.
type waits struct {
	// Shells are the background commands that subagents have started, while they run.
	Shells []shell `json:"shells,omitempty"`
	// Waiting are the subagents that their own background work will wake.
	Waiting []string `json:"waiting,omitempty"`
}

type shell struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
}

// addOwnWork adds what a subagent's hooks say about its background commands.
func (p payload) addOwnWork(n *news) {
	if p.Response.Mentions("backgroundTaskId") {
		n.Shell = lenient.ID(p.Response.Value().Shell)
	}
	if p.Name == "SubagentStop" && p.Background.Value() != nil {
		n.Running = p.stillRunning()
	}
}

// foldOwnWork returns what a subagent's event comes to, given the work that it has left running.
func (w *waits) foldOwnWork(r *session.Record, e session.Event, n news) session.Event {
	s := r.Subagent(e.Agent)
	if s == nil || session.Late(e.At, s.UpdatedAt) {
		return e
	}
	if s.State == session.Done && (e.Kind == session.Progressed || e.Kind == session.Asked) {
		// Another hook refused its stop.
		s.State = session.Working
	}
	if n.Shell != "" {
		w.Shells = session.Newest(append(w.Shells, shell{n.Shell, e.Agent}), session.MaxSubagents)
	}
	w.stopWaiting(e.Agent)
	if n.Running == nil {
		return e
	}
	w.keepRunning(n.Running)
	if slices.ContainsFunc(w.Shells, func(own shell) bool { return own.Agent == e.Agent }) && !isTeammateID(e.Agent) {
		w.wait(r, e.Agent)
		e.Kind = session.Progressed
	}
	return e
}

func (w *waits) wait(r *session.Record, agent string) {
	if s := r.Subagent(agent); s != nil {
		s.State = session.Working
		w.stopWaiting(agent)
		w.Waiting = session.Newest(append(w.Waiting, agent), session.MaxSubagents)
	}
}

func (w *waits) stopWaiting(agent string) {
	w.Waiting = slices.DeleteFunc(w.Waiting, func(id string) bool { return id == agent })
}

// keepRunning forgets the shells that have ended, and every wait once nothing is left to wait for.
func (w *waits) keepRunning(running []background) {
	w.Shells = slices.DeleteFunc(w.Shells, func(own shell) bool {
		return !slices.ContainsFunc(running, func(work background) bool { return work.ID == own.ID })
	})
	if len(running) == 0 {
		w.Waiting = nil
	}
}
