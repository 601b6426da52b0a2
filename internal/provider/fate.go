package provider

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/proc"
	"muster/internal/session"
)

// Fate is how a session came to exit. It is judged once, by whoever first sees that it has:
// a pane that the user closed looks, after a reboot, like one that the reboot took.
type Fate struct {
	// CutOff means that neither the agent nor its pane was closed by the user.
	CutOff bool `json:"cut_off,omitempty"`
	// At is the time of the last event that was known then.
	At time.Time `json:"at"`
}

// Judged reports whether the binding has a fate for the session as it now is. A session can close and open again.
func (b *Binding) Judged(r *session.Record) bool {
	return !b.Fate.At.Before(r.UpdatedAt) && !b.Fate.At.IsZero()
}

// WasCutOff reports whether an exited session was cut off. serves says whether the tmux server with a pid is still at work.
func (b *Binding) WasCutOff(r *session.Record, serves func(pid int) bool) bool {
	server := b.Window.Server.PID
	if serverAbove(r) >= 0 {
		server = cmp.Or(server, r.Server)
	}
	restarted := r.Machine.HasRestarted()
	switch {
	case b.Judged(r):
		return b.Fate.CutOff
	case r.Ended && r.Quit, b.Left && (r.Stage != "" || !restarted && proc.Alive(b.Client)):
		return false
	case server == 0:
		return !r.Ended && (r.Turn == session.Working || r.Farewell)
	case restarted || !serves(server):
		return true
	case !b.paneLives(r):
		return false
	}
	return r.Turn == session.Working || r.Farewell && !r.Ended
}

// paneLives goes by the terminal, since a closed pane's shell can outlast the agent.
func (b *Binding) paneLives(r *session.Record) bool {
	if b.Root != (proc.Process{}) {
		return proc.HasTerminal(b.Root) && b.Root != r.Process
	}
	return slices.ContainsFunc(r.Above[:max(serverAbove(r), 0)], proc.HasTerminal)
}

// serverAbove returns where among the processes above a session its tmux server is, or -1. An environment can outlive its pane.
func serverAbove(r *session.Record) int {
	return slices.IndexFunc(r.Above, func(p proc.Process) bool { return p.PID == r.Server })
}

// LostItsPane is for an agent that calls it quitting when its pane is taken from it.
func LostItsPane(agent session.Origin) bool {
	info, _ := proc.Lookup(agent.Process.PID)
	return agent.Server != 0 && info.NoTerminal
}
