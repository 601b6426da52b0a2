package ledger

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"muster/internal/board"

	"muster/internal/store"
)

func commit(t *testing.T, s store.Store, key string, task *Task) {
	t.Helper()
	l := Open(s, key)
	err := l.Change(func() error {
		task.Seq, task.ID = l.Next()
		task.Status = TaskCompleted
		return l.SaveTask(task)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnswersFromTheIndexAgreeWithTheWholeWhateverBefallsIt(t *testing.T) {
	s, key := store.Store{Root: t.TempDir()}, store.Key("thread")
	random := rand.New(rand.NewPCG(1, 3))
	pick := func(prefix string) string {
		return []string{"", prefix + "1", prefix + "2", prefix + "3"}[random.IntN(4)]
	}
	index := Open(s, key).path("index")
	var all []*Task
	for n := range 80 {
		task := &Task{Title: pick("title"), Thread: fmt.Sprint("thread", n)}
		task.Workflow = &Membership{ID: "g" + pick(""), Key: pick("key"), Phase: board.Phase{Index: random.IntN(2)}}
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
		everything := Open(s, key)
		everything.readAll()
		whole := everything.Group(asked.Workflow.ID)
		want := ids(everything.Attempts(asked))
		part, found := Lookup(s, asked.ID)
		if got := ids(part.Attempts(found)); got != want || task.Seq != n+1 {
			t.Fatalf("after task %d, numbered %d: attempt %s, want %s", n+1, task.Seq, got, want)
		}
		if got, want := fmt.Sprint(part.Group(whole.ID).TaskIDs()), fmt.Sprint(whole.TaskIDs()); got != want {
			t.Fatalf("after task %d: the group has %s, want %s", n+1, got, want)
		}
	}
}

func TestOnlyWhatWasAskedAboutIsRead(t *testing.T) {
	s, key := store.Store{Root: t.TempDir()}, store.Key("thread")
	titled := func(title string) *Task {
		return &Task{Title: title, Workflow: &Membership{ID: "g"}}
	}
	commit(t, s, key, titled("a"))
	commit(t, s, key, titled("b"))
	part := Open(s, key)
	part.GroupOfRow(titled("a"))
	commit(t, s, key, titled("c"))
	commit(t, s, key, titled("a"))
	part.Refresh()
	if len(part.tasks) != 2 || part.tasks[0].Seq != 1 || part.tasks[1].Seq != 4 {
		t.Errorf("it holds %v, want tasks 1 and 4", part.tasks)
	}
}

func ids(tasks []*Task) (all string) {
	for _, t := range tasks {
		all += t.ID + " "
	}
	return all
}
