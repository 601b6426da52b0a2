package indexer

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"muster/internal/join"
	"muster/internal/ledger"
	"muster/internal/store"
)

func TestATasksOwnTasksComeAfterIt(t *testing.T) {
	s := store.Store{Root: t.TempDir()}
	began := time.Now()
	var want []string
	// Each task is delegated by the one before. The ledgers' keys are hashes, in no order.
	delegator := "top"
	for i := range 8 {
		l := ledger.Open(s, ledger.KeyOf(s, delegator))
		task := &ledger.Task{
			Title: fmt.Sprint("task ", i), Status: ledger.TaskCompleted, CreatedAt: began.Add(time.Duration(i) * time.Second),
			Parent: ledger.Parent{Provider: "claude", Thread: "top", Dir: fmt.Sprint("/dir", i)},
		}
		task.Seq, task.ID = l.Next()
		if err := l.SaveTask(task); err != nil {
			t.Fatal(err)
		}
		want = append(want, task.Title)
		delegator = task.ID
	}
	x := newLedgers(s)
	facts := join.Facts{Check: true}
	x.attach(&facts, nil)
	if len(facts.Sessions) != 1 {
		t.Fatalf("%d sessions, want 1", len(facts.Sessions))
	}
	var got []string
	for _, a := range facts.Sessions[0].Tasks {
		got = append(got, a.Label)
	}
	if dir := facts.Sessions[0].Dir; !slices.Equal(got, want) || dir != "/dir0" {
		t.Errorf("rows %q in %s, want %q in /dir0", got, dir, want)
	}
}
