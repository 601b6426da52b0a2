package feed

import (
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
)

// bindExited tells an exited session which pane it has left behind, if that lives on, and when it was found gone.
func (b *binder) bindExited(o *join.Observed, s *survey) {
	bound := b.bindings[o.ID]
	if bound == nil || !bound.exited {
		// Another observer may have found it gone first, and all must agree on when.
		bound = b.load(o.ID)
		bound.exited = true
		b.bindings[o.ID] = bound
	}
	bound.lastPass = b.pass
	if bound.Binding == (provider.Binding{}) && !bound.asked && !o.Shared {
		bound.findLeftPane(o, s)
	}
	o.Pane = board.Pane{}
	if bound.Pane.ID == "" || bound.Root == o.Process || bound.movedOn() {
		return
	}
	if !proc.Alive(bound.Root) {
		bound.Pane = board.Pane{}
		return
	}
	if bound.GoneAt.IsZero() {
		bound.GoneAt = time.Now().UTC()
		if o.Ended {
			bound.GoneAt = o.UpdatedAt
		}
		b.save(o.ID, bound)
	}
	o.Pane = bound.Pane
	o.GoneAt = bound.GoneAt
}

// findLeftPane finds the pane of an agent that no observer saw alive, by those of the processes above it that still run.
func (bound *binding) findLeftPane(o *join.Observed, s *survey) {
	bound.asked = true
	living := slices.DeleteFunc(slices.Clone(o.Above), func(p proc.Process) bool { return !proc.Alive(p) })
	if len(living) == 0 || !o.MayLeaveOutcome() {
		return
	}
	panes, _ := s.Panes(o) // A server that cannot say has no pane to go to.
	if pane, root, found := paneOf(panes, living); found {
		bound.Pane = pane.Pane
		bound.Root = root
	}
}

// movedOn reports whether the pane's program has let the thread go, and still runs.
func (bound *binding) movedOn() bool { return bound.Left && proc.Alive(bound.Client) }
