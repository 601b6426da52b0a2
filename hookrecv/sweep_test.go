package hookrecv

import (
	"os"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/store"
)

// A group is not always named by its launch's run id: a resume may have a new one, and a tool call's is not unique.
func TestARunsDismissalLastsAsLongAsItsLaunch(t *testing.T) {
	s := store.Store{Root: t.TempDir()}
	self, _ := proc.Lookup(os.Getpid())
	record := &board.Record{
		ID: "session", Origin: board.Origin{Provider: "toy", Process: self.Process},
		Launches: []board.Launch{{RunID: "second", TaskID: "launch"}},
	}
	if err := store.Write(s, s.Path(store.Sessions, record.ID), record); err != nil {
		t.Fatal(err)
	}
	current := board.Dismissal{ID: board.RunGroupID("toy", "first"), Revision: "launch"}
	if err := s.Dismiss([]board.Dismissal{current, {ID: board.RunGroupID("toy", "other"), Revision: "forgotten"}}); err != nil {
		t.Fatal(err)
	}
	Sweep(s, time.Now().Add(2*board.Linger))
	if left, _ := store.Load[board.Dismissal](s.Dir(store.Dismissed)); len(left) != 1 || *left[0] != current {
		t.Errorf("%d dismissals are left, want only %v", len(left), current)
	}
}
