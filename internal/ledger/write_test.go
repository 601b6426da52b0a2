package ledger

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/disk"

	"muster/internal/store"
)

func TestATaskThatCannotBeRewrittenKeepsNoOtherBack(t *testing.T) {
	s, key := store.Store{Root: t.TempDir()}, store.Key("thread")
	var tasks []*Task
	for range 40 {
		task := &Task{Title: "old"}
		commit(t, s, key, task)
		task.Title = "new"
		tasks = append(tasks, task)
	}
	l := Open(s, key)
	stuck := tasks[3]
	for _, err := range []error{
		os.Remove(l.TaskPath(stuck.Seq)),
		os.Mkdir(l.TaskPath(stuck.Seq), 0o700),
		os.Remove(s.Path(store.Active, key)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}

	err := l.Change(func() error { return l.RewriteTasks(tasks) })
	if err == nil || !strings.Contains(err.Error(), l.TaskPath(stuck.Seq)) {
		t.Errorf("the fault is %v", err)
	}
	read := Open(s, key).Tasks()
	if len(read) != len(tasks)-1 {
		t.Errorf("%d of %d tasks are readable", len(read), len(tasks))
	}
	for _, task := range read {
		if task.Title != "new" {
			t.Errorf("task %d is the %s one", task.Seq, task.Title)
		}
	}
	if drafts, _ := filepath.Glob(l.path("tasks", ".*")); len(drafts) > 0 {
		t.Errorf("left behind: %v", drafts)
	}
	if !disk.Stat(s.Path(store.Active, key)).Exists() {
		t.Error("no watcher was told")
	}
}
