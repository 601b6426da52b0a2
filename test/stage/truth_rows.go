package stage

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/session"
)

// liveRowsDiffer holds the sessions that have not exited to a truth line's rows and count, where it has them.
func (r *Replay) liveRowsDiffer(truth Line, b board.Snapshot) string {
	var live []*board.Session
	for _, row := range b.Sessions() {
		if row.State != session.Exited {
			live = append(live, row)
		}
	}
	if truth.Count != nil && len(live) != *truth.Count {
		return fmt.Sprintf("want %d rows", *truth.Count)
	}
	if truth.Rows != nil && !r.pairUp(truth.Rows, live) {
		return fmt.Sprintf("want the rows %q", truth.Rows)
	}
	return ""
}

// pairUp reports whether the shown rows are the true ones, in some order.
func (r *Replay) pairUp(truth []TrueRow, shown []*board.Session) bool {
	if len(truth) == 0 {
		return len(shown) == 0
	}
	for i, row := range shown {
		others := slices.Delete(slices.Clone(shown), i, i+1)
		if accepts(truth[0].State, row.State) && r.acceptsPane(truth[0].Pane, row.Pane) && r.pairUp(truth[1:], others) {
			return true
		}
	}
	return false
}

func (r *Replay) acceptsPane(truth, pane string) bool {
	return slices.ContainsFunc(strings.Split(truth, "|"), func(name string) bool {
		if name == "" {
			return pane == ""
		}
		return pane == r.inPane(name).Pane
	})
}
