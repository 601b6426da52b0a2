package hookrecv

import (
	"errors"
	"os"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
)

// A group is not always named by its launch's run id: a resume may have a new one, and a tool call's is not unique.
func TestARunsDismissalLastsAsLongAsItsLaunch(t *testing.T) {
	s := store.Store{Root: t.TempDir()}
	self, _ := proc.Lookup(os.Getpid())
	record := &session.Record{
		ID: "session", Origin: session.Origin{Provider: "toy", Process: self.Process},
		Launches: []session.Launch{{RunID: "second", TaskID: "launch"}},
	}
	if err := store.Write(s, s.Path(store.Sessions, record.ID), record); err != nil {
		t.Fatal(err)
	}
	current := board.Dismissal{ID: board.RunGroupID("toy", "first"), Revision: "launch"}
	if err := s.Dismiss([]board.Dismissal{current, {ID: board.RunGroupID("toy", "other"), Revision: "forgotten"}}); err != nil {
		t.Fatal(err)
	}
	Sweep(s, time.Now().Add(2*session.Linger))
	if left, _ := store.Load[board.Dismissal](s.Dir(store.Dismissed)); len(left) != 1 || *left[0] != current {
		t.Errorf("%d dismissals are left, want only %v", len(left), current)
	}
}

func TestATasksDismissalLastsAsLongAsItsRow(t *testing.T) {
	self, _ := proc.Lookup(os.Getpid())
	dismissedAt := time.Now()
	now := dismissedAt.Add(2 * session.Linger)
	for name, c := range map[string]struct {
		task  ledger.Task
		lasts bool
	}{
		"still running":  {ledger.Task{Status: ledger.TaskRunning, Supervisor: self.Process, UpdatedAt: dismissedAt}, true},
		"ended lately":   {ledger.Task{Status: ledger.TaskCompleted, UpdatedAt: now.Add(-time.Hour)}, true},
		"ended long ago": {ledger.Task{Status: ledger.TaskCompleted, UpdatedAt: dismissedAt}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := store.Store{Root: t.TempDir()}
			l := ledger.Open(s, store.Key("thread"))
			c.task.Seq, c.task.ID = l.Next()
			d := board.Dismissal{ID: c.task.ID}
			if err := errors.Join(l.SaveTask(&c.task), s.Dismiss([]board.Dismissal{d})); err != nil {
				t.Fatal(err)
			}
			Sweep(s, now)
			if s.InForce(d) != c.lasts {
				t.Errorf("in force: %v, want %v", !c.lasts, c.lasts)
			}
		})
	}
}

func TestALockIsSweptOnlyWhenItIsFree(t *testing.T) {
	s := store.Store{Root: t.TempDir()}
	unlock, err := s.Lock("announcer", 0)
	if err != nil {
		t.Fatal(err)
	}
	later := time.Now().Add(2 * session.Linger)
	Sweep(s, later)
	if _, err := s.Lock("announcer", 0); err == nil {
		t.Error("a lock that is held was taken again")
	}
	unlock()
	Sweep(s, later)
	if _, err := os.Stat(s.Dir(store.Locks) + "/announcer"); err == nil {
		t.Error("a free lock is left")
	}
}
