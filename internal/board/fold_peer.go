package board

import (
	"cmp"
	"slices"
)

// peerType marks a child that is really a thread of its own, which the user left working.
const peerType = "thread"

// route decides whose event it is in a process that runs several threads. The
// one that was prompted last leads, and the others count as its children while
// they work. It reports false for news of a thread that is not on the board.
func (r *Record) route(e *Event) bool {
	if e.Agent != "" || e.Thread == "" || e.Thread == r.Thread {
		return true
	}
	c := r.child(e.Thread)
	chosen := e.Kind == Prompted || e.Kind == Switched
	switch {
	case c != nil && (c.Type != peerType || !chosen):
		e.Agent = e.Thread
	case chosen || e.Kind == Started || e.Kind == Asked || r.Thread == "":
		r.handOver(e)
	default:
		return false
	}
	return true
}

func (r *Record) handOver(e *Event) {
	for i := range r.Asks {
		switch a := &r.Asks[i]; a.Agent {
		case "":
			a.Agent = r.Thread
		case e.Thread:
			a.Agent = ""
		}
	}
	if c := r.child(e.Thread); c != nil {
		e.Title = c.Label
	}
	r.Children = slices.DeleteFunc(r.Children, func(c Child) bool { return c.ID == e.Thread })
	if r.Turn == Working {
		r.adopt(Child{ID: r.Thread, Type: peerType, Label: cmp.Or(r.Title, "another session"), Rest: r.Rest}, r.TurnAt)
	}
	r.Turn, r.Rest = Idle, ""
}
