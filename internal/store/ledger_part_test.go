package store

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"muster/internal/board"
	"muster/internal/ledger"
)

func commit(t *testing.T, s Store, key string, task *ledger.Task) {
	t.Helper()
	l := s.LedgerPart(key)
	err := l.Change(func() error {
		task.Seq, task.ID = l.Next()
		task.Status = ledger.TaskCompleted
		return l.SaveTask(task)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPartAgreesWithTheWholeWhateverBefallsTheIndex(t *testing.T) {
	s, key := Store{t.TempDir()}, Key("thread")
	random := rand.New(rand.NewPCG(1, 3))
	pick := func(prefix string) string {
		return []string{"", prefix + "1", prefix + "2", prefix + "3"}[random.IntN(4)]
	}
	index := s.LedgerPart(key).path("index")
	var all []*ledger.Task
	for n := range 80 {
		task := &ledger.Task{Title: pick("title"), Thread: fmt.Sprint("thread", n)}
		task.Workflow = &ledger.Membership{ID: "g" + pick(""), Key: pick("key"), Phase: board.Phase{Index: random.IntN(2)}}
		if n > 0 && random.IntN(4) == 0 {
			earlier := all[random.IntN(n)]
			task.Continues, task.Thread, task.Workflow = earlier.ID, earlier.Thread, earlier.Workflow
		}
		commit(t, s, key, task)
		all = append(all, task)
		if info, err := os.Stat(index); err == nil && random.IntN(3) == 0 {
			// A crash leaves it short, or padded with zeros.
			_ = os.Truncate(index, random.Int64N(2*info.Size()))
		}
		asked := all[random.IntN(len(all))]
		whole := s.Ledger(key).Group(asked.Workflow.ID)
		want := fmt.Sprint(whole.Attempt(asked.ID))
		part, found := s.Task(asked.ID)
		if got := fmt.Sprint(part.FollowRow(found).Attempt(asked.ID)); got != want || task.Seq != n+1 {
			t.Fatalf("after task %d, numbered %d: attempt %s, want %s", n+1, task.Seq, got, want)
		}
		if got, want := fmt.Sprint(part.Group(whole.ID).TaskIDs()), fmt.Sprint(whole.TaskIDs()); got != want {
			t.Fatalf("after task %d: the group has %s, want %s", n+1, got, want)
		}
	}
}

func TestAPartReadsOnlyWhatItFollows(t *testing.T) {
	s, key := Store{t.TempDir()}, Key("thread")
	titled := func(title string) *ledger.Task {
		return &ledger.Task{Title: title, Workflow: &ledger.Membership{ID: "g"}}
	}
	commit(t, s, key, titled("a"))
	commit(t, s, key, titled("b"))
	part := s.LedgerPart(key)
	part.FollowRow(titled("a"))
	commit(t, s, key, titled("c"))
	commit(t, s, key, titled("a"))
	part.Refresh()
	if len(part.Tasks) != 2 || part.Tasks[0].Seq != 1 || part.Tasks[1].Seq != 4 {
		t.Errorf("it holds %v, want tasks 1 and 4", part.Tasks)
	}
}
