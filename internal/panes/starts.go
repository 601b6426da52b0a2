package panes

import (
	"cmp"
	"slices"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/tmux"
)

// isSucceeded reports whether the agent that muster started has a session of its own, which takes the row.
func isSucceeded(start provider.BoundSession, sessions []provider.BoundSession) bool {
	return slices.ContainsFunc(sessions, func(s provider.BoundSession) bool {
		switch {
		case s.Provider != start.Provider || !s.Alive || s.Binding.Left:
			return false
		case !s.Shared:
			return s.Process == start.Process || slices.Contains(s.Ancestors, start.Process)
		case s.Binding.Pane.ID != "":
			return s.Binding.Pane == start.Binding.Pane
		}
		return s.Dir == start.Dir && s.UpdatedAt.After(start.UpdatedAt) && (start.Thread == "" || s.Thread == start.Thread)
	})
}

// lendTo puts what is seen of a newcomer on the row that muster has made for it, if it has. It reports whether it has.
func (n *newcomer) lendTo(sessions []join.Observed, pane board.Pane) bool {
	i := slices.IndexFunc(sessions, func(o join.Observed) bool { return o.Alive && o.Stage == session.Starting && o.Pane == pane })
	if i < 0 {
		return false
	}
	if o := &sessions[i]; len(n.row.Requests) > 0 || n.row.Turn == session.Working {
		o.Record = o.Clone()
		o.Turn, o.Requests = n.row.Turn, n.row.Requests
	}
	return true
}

// noteWindow keeps the names of a session's window, for when its server has gone. It asks tmux only for a new pane.
func (bound *binding) noteWindow(s *survey) {
	if bound.Pane.ID == "" || bound.Window.Server == bound.Pane.Server && len(s.listings) == 0 {
		return
	}
	bound.Window.Server = bound.Pane.Server
	panes, _ := s.on(bound.Pane.Server.Socket) // The window then goes by its folder's name.
	if i := slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.Pane == bound.Pane }); i >= 0 {
		bound.Window = panes[i].WindowOf()
	}
}

// judge settles how an exited session came to exit, if nobody has yet. It reports whether that was news.
func (bound *binding) judge(o *join.Observed, s *survey) bool {
	if bound.Judged(o.Record) || !o.Hooked && o.Stage == "" || !o.HasConversation() {
		return false
	}
	// A server that has been told to end can linger, with no panes.
	serves := func(pid int) bool {
		if _, alive := proc.Lookup(pid); !alive {
			return false
		}
		panes, err := s.on(cmp.Or(bound.Window.Server.Socket, o.Socket))
		return err != nil || len(panes) > 0 && panes[0].Server.PID == pid
	}
	wasClosed := o.Ended && o.Terminal && serves(bound.Window.Server.PID)
	cutOff := bound.WasCutOff(o.Record, serves) && !wasClosed
	bound.Fate = provider.Fate{CutOff: cutOff, At: o.UpdatedAt}
	return true
}
